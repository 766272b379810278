#include "network/simgrid/helper.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/process.hpp"
#include "network/simgrid/screening.hpp"
#include "platform/simgrid/survey.hpp"

namespace mpiemu::network {
namespace {

[[noreturn]] void fail_to_start(int error) { throw Error("cannot start SimGrid: {}", strerror(error)); }

std::array<int, 2> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) fail_to_start(errno);
  return ends;
}

}  // namespace

SimGridInput SimGridInput::of(const platform::SimGridFile& file) {
  SimGridInput input{.path = file.path, .profile_folders = {std::filesystem::absolute(file.path).parent_path()}};
  if (!file.profile_folder.empty()) input.profile_folders.push_back(std::filesystem::absolute(file.profile_folder));
  if (!platform::is_compiled_platform(file.path)) input.text = screen_xml(file.path, read_text_file(file.path));
  return input;
}

Helper::Descriptor::Descriptor(int fresh)
    : number_(fresh < 0 ? fresh : fcntl(fresh, F_DUPFD_CLOEXEC, helper_socket + 1)) {
  if (number_ < 0) fail_to_start(errno);
  close(fresh);
}

Helper::Descriptor::~Descriptor() { close(number_); }

Helper::Helper(const SimGridInput& input, const std::string& role, const std::vector<std::string>& settings)
    : path_(input.path), ends_(socket_pair()), complaints_(memfd_create("complaints", 0)), parent_(getpid()) {
  const Descriptor other_end(ends_[1]);
  const Descriptor text(memfd_create("platform", 0));
  if (pwrite(text.number(), input.text.data(), input.text.size(), 0) != std::ssize(input.text)) fail_to_start(errno);

  const std::string program = installed_path("lib/mpiemu-simgrid");
  const bool is_library = input.text.empty() && platform::is_compiled_platform(path_);
  // Not the whole environment: it may preload the libraries that make a program a rank.
  const char* const libraries = getenv("LD_LIBRARY_PATH");
  Process helper{.path = program,
                 .argv = {program, role, is_library ? std::filesystem::absolute(path_).string() : helper_input},
                 .environment = {{"LD_LIBRARY_PATH", libraries == nullptr ? "" : libraries}},
                 .descriptors = {{STDIN_FILENO, text.number()},
                                 {STDOUT_FILENO, complaints_.number()},
                                 {STDERR_FILENO, complaints_.number()},
                                 {helper_socket, other_end.number()}}};
  for (const std::string& folder : input.profile_folders) helper.argv.push_back("path:" + folder);
  helper.argv.insert(helper.argv.end(), settings.begin(), settings.end());
  process_ = start_process(helper);
}

Helper::~Helper() {
  if (!is_ours()) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

bool Helper::is_ours() const { return parent_ == getpid(); }

Error Helper::failure() const {
  std::string text(4096, '\0');
  text.resize(std::max<ssize_t>(pread(complaints_.number(), text.data(), text.size(), 0), 0));
  return Error("{}", explain_complaint(path_, text));
}

}  // namespace mpiemu::network
