# Writes OUTPUT, a C++ file whose function LauncherImage returns the bytes of INPUT. The assembler
# includes the file, which is too large to spell out; its hash keeps compiler caches honest.

file(SHA256 ${INPUT} hash)
file(SIZE ${INPUT} size)
file(WRITE ${OUTPUT} "#include <string_view>
asm(R\"image(/* ${hash} */
.pushsection .rodata
.balign 64
.globl paddock_launcher_image
.hidden paddock_launcher_image
paddock_launcher_image: .incbin \"${INPUT}\"
.popsection)image\");
extern \"C\" const char paddock_launcher_image[];
namespace paddock::embedded {
std::string_view LauncherImage() { return {paddock_launcher_image, ${size}}; }
}
")
