#include "launch/elf_file.hpp"

#include <gmock/gmock.h>

#include "tests/support/command.hpp"
#include "tests/support/temporary_folder.hpp"

namespace mpiemu::launch {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Elf : public testing::Test {
 protected:
  void SetUp() override {
    folder.write("user.c", R"(
      void needed(void);
      __attribute__((weak)) void optional(void);
      void own(void) { needed(); optional(); })");
    const tests::Outcome built = tests::run_command(
        "cd " + folder.path() +
        " && cc -shared -fPIC -nostdlib user.c -o user.so -Wl,--no-as-needed -l:libm.so.6 -l:libc.so.6");
    ASSERT_EQ(built.status, 0) << built.err;
  }

  tests::TemporaryFolder folder;
};

TEST_F(Elf, NamesItsLibrariesInOrderAndTheSymbolsThatItCannotDoWithout) {
  const ElfFile file(folder.path("user.so"));
  EXPECT_THAT(file.needed, ElementsAre("libm.so.6", "libc.so.6"));
  EXPECT_THAT(file.imports, ElementsAre("needed"));
}

TEST_F(Elf, AnyOtherFileAsksNothing) {
  const std::string whole = folder.read("user.so");
  for (const std::string& path :
       {folder.path("missing"), folder.path(), folder.write("empty", ""), folder.write("script", "#!/bin/sh\n"),
        folder.write("magic", whole.substr(0, 4)), folder.write("half", whole.substr(0, whole.size() / 2))}) {
    const ElfFile file(path);
    EXPECT_THAT(file.needed, IsEmpty()) << path;
    EXPECT_THAT(file.imports, IsEmpty()) << path;
  }
}

}  // namespace
}  // namespace mpiemu::launch
