#pragma once

#include <cstddef>
#include <string>

// The limit applies to the whole process, and counts memory that the system could not take back:
// mapped input files are free.
namespace codims {

// Most of the machine's memory, or of its container's.
std::size_t default_memory_limit();

std::size_t memory_limit();
void set_memory_limit(std::size_t bytes);

// Throws a resource error if the memory in use, with `wanted` bytes more, is past the limit.
void check_memory(std::size_t wanted = 0);

std::string format_bytes(std::size_t bytes);

}  // namespace codims
