#pragma once

#include <codims/registry.hpp>

#include "metadata/definitions.hpp"
#include "metadata/history.hpp"

namespace codims {

// Registers codims_views, codims_jobs and the rest. Both stores must outlive their use.
void add_catalog_tables(Registry& registry, metadata::Definitions& definitions,
                        metadata::History& history);

// Takes a name in lower case.
bool is_catalog_table(std::string_view name);

}  // namespace codims
