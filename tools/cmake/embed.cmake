# Writes OUTPUT, a C++ file whose function NAME returns the bytes of INPUT.

file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace paddock::embedded {
std::string_view ${NAME}() {
  static constexpr char kBytes[] = \"${escaped}\";
  return {kBytes, sizeof kBytes - 1};
}
}
")
