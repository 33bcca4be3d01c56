#include <lz4.h>

extern "C" int library_version() { return LZ4_versionNumber(); }
