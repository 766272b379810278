#include "tests/support/command.hpp"

#include <sys/wait.h>

#include <cstdlib>

#include "tests/support/paths.hpp"
#include "tests/support/temporary_folder.hpp"

namespace mpiemu::tests {

Outcome run_command(const std::string& command, const std::string& input) {
  const TemporaryFolder folder;
  const std::string line = "PATH='" + build_path("bin") + "':$PATH; (" + command + "\n) <'" +
                           folder.write("in", input) + "' >'" + folder.path("out") + "' 2>'" + folder.path("err") + "'";
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), folder.read("out"), folder.read("err")};
}

}  // namespace mpiemu::tests
