# Writes the header OUTPUT, in which kPreloadLibrary has the bytes of the file INPUT.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE ${OUTPUT} "#pragma once\ninline constexpr unsigned char kPreloadLibrary[] = {${bytes}};\n")
