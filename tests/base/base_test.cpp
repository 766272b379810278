#include <gtest/gtest.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/suggestion.hpp"
#include "tests/support/temporary_folder.hpp"

namespace mpiemu {
namespace {

TEST(Suggestion, NamesTheNearestOrListsAll) {
  EXPECT_EQ(suggest("bandwith", {"latency", "bandwidth"}), "did you mean 'bandwidth'?");
  EXPECT_EQ(suggest("colour", {"latency", "bandwidth"}), "expected one of: latency, bandwidth");
}

TEST(Files, ReadingDropsTheByteOrderMark) {
  const tests::TemporaryFolder folder;
  EXPECT_EQ(read_text_file(folder.write("a", "\xEF\xBB\xBFtext")), "text");
}

TEST(Files, ReadingRefusesWhatIsNotAReadableTextOfBoundedSize) {
  const tests::TemporaryFolder folder;
  EXPECT_THROW(read_text_file(folder.path("missing")), Error);
  EXPECT_THROW(read_text_file(folder.path()), Error);
  EXPECT_THROW(read_text_file(folder.write("utf16", std::string("a\0b\0", 4))), Error);
  EXPECT_THROW(read_text_file("/dev/zero"), Error);
}

TEST(Files, WritingFollowsALinkAndLeavesNoDraft) {
  const tests::TemporaryFolder folder;
  std::filesystem::create_symlink(folder.write("target", "old"), folder.path("link"));
  write_file(folder.path("link"), "new");

  EXPECT_EQ(folder.read("target"), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST(Files, AFailedWriteIsAnError) {
  EXPECT_THROW(write_file("/dev/full", "text"), Error);
  EXPECT_THROW(write_file("/no/such/folder/file", "text"), Error);
}

}  // namespace
}  // namespace mpiemu
