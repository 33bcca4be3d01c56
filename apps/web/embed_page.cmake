# Writes the file UNIT, which defines page_files() with all that is in page/.
file(GLOB files ${CMAKE_CURRENT_LIST_DIR}/page/*)
set(entries "")
foreach(file ${files})
  get_filename_component(name ${file} NAME)
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"page_file(${text})page_file\"},\n")
endforeach()
file(WRITE ${UNIT} "#include \"apps/web/server/page_files.hpp\"
std::span<const codims::web::PageFile> codims::web::page_files() {
static constexpr PageFile files[] = {\n${entries}};
return files;
}
")
