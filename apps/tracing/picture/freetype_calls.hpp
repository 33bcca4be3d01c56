#pragma once

#include <freetype/freetype.h>
#include <freetype/ftadvanc.h>

#include "wrappers/late_library.hpp"

namespace codims::tracing {

struct FreeTypeCalls {
  decltype(&FT_Init_FreeType) init = FT_Init_FreeType;
  decltype(&FT_Done_FreeType) done = FT_Done_FreeType;
  decltype(&FT_New_Memory_Face) new_memory_face = FT_New_Memory_Face;
  decltype(&FT_Get_Advance) get_advance = FT_Get_Advance;
  decltype(&FT_Get_Char_Index) get_char_index = FT_Get_Char_Index;
  decltype(&FT_Set_Char_Size) set_char_size = FT_Set_Char_Size;
  decltype(&FT_Set_Transform) set_transform = FT_Set_Transform;
  decltype(&FT_Load_Char) load_char = FT_Load_Char;
};

inline const FreeTypeCalls& freetype() { return late_library<FreeTypeCalls>("freetype"); }

}  // namespace codims::tracing
