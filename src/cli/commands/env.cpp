#include "base/installation.hpp"
#include "cli/command.hpp"
#include "cli/shell.hpp"

namespace mpiemu::cli {
namespace {

class Env : public Command {
 public:
  void declare(Options& options) override { options.footer("  eval \"$(mpiemu env)\""); }

  int run() override {
    fmt::print("export PATH={}:\"$PATH\"\n", shell_quoted(installed_path("bin")));
    return 0;
  }
};

const Registration<Env> registration("env", "Print the shell line that puts mpicc, mpirun and their kin on the PATH");

}  // namespace
}  // namespace mpiemu::cli
