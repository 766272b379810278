#include <sys/wait.h>

#include <filesystem>

#include "base/draft.hpp"
#include "base/installation.hpp"
#include "base/process.hpp"
#include "cli/command.hpp"
#include "cli/outputs.hpp"
#include "launch/executable.hpp"
#include "launch/real_mpi.hpp"

namespace mpiemu::cli {
namespace {

namespace fs = std::filesystem;

// Where the recorder is built: a place that every node of a cluster can see, and that the loader can name.
std::string recorder_place(const std::string& trace) {
  const std::string beside = fs::absolute(trace + ".recorder");
  if (beside.find_first_of(loader_separators) == std::string::npos) return beside;
  const char* const home = std::getenv("HOME");
  return (home != nullptr ? fs::path(home) : fs::temp_directory_path()) / ".mpiemu-recorder";
}

class Record : public Command {
 public:
  void declare(Options& options) override {
    options.value("-o,--output", "FOLDER", folder_, "The trace to write (default: mpiemu.trace)");
    options.value("--mpicc", "COMMAND", mpicc_,
                  "The real library's compiler (default: the mpicc that goes with the launcher)");
    options.program(command_);
    options.footer(fmt::format(
        "PROGRAM is a real MPI library's launcher. To trace an emulated run, use 'mpiemu run --record FOLDER'.\n"
        "On a cluster without mpiemu, build the recorder from {}.\n\n"
        "  mpiemu record -o app.trace -- mpirun -np 64 ./app",
        installed_path("share/mpiemu/recorder")));
  }

  int run() override {
    if (command_.empty()) throw Error("give the command to trace, as in 'mpiemu record -- mpirun -np 4 ./app'");
    folder_.erase(folder_.find_last_not_of('/') + 1);
    if (fs::exists(folder_)) throw Error("{} exists already, and a trace needs a new folder", folder_);
    require_writable({folder_}, {});
    const fs::path launcher = launch::find_executable(command_.front());
    if (fs::equivalent(fs::canonical(launcher).parent_path(), installed_path("bin"))) {
      command_.insert(command_.begin() + (launcher.filename() == "mpiemu" && command_.size() > 1 ? 2 : 1),
                      {"--record", folder_});
      return status_of(run_process({launcher, command_, process_environment()}));
    }

    Draft draft(folder_), workshop(recorder_place(folder_));
    const fs::path trace = draft.enclose();
    const fs::path recorder = fs::path(workshop.enclose()).replace_filename("mpiemu-recorder.so");
    Process process{launcher, command_, process_environment()};
    build_recorder(launcher, recorder);
    preload(process.environment, workshop.path(), recorder.filename());
    process.environment["MPIEMU_TRACE"] = trace;
    const int status = status_of(run_process(process));
    if (!fs::exists(trace / "traces.def")) {
      throw Error(
          "no trace was written: the command ended with status {} before its ranks had called MPI_Finalize from C",
          status);
    }
    draft.publish();
    fmt::print(stderr, "mpiemu: wrote the trace {}\n", folder_);
    return status;
  }

 private:
  static int status_of(int wait_status) {
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
  }

  // Debian's mpirun.mpich goes with mpicc.mpich.
  void build_recorder(const fs::path& launcher, const std::string& library) const {
    const fs::path sibling = launcher.parent_path() / ("mpicc" + launcher.extension().string());
    const std::string compiler = !mpicc_.empty()       ? ""
                                 : fs::exists(sibling) ? sibling.string()
                                                       : launch::real_program("mpicc");
    launch::output_of((mpicc_.empty() ? R"("$3")" : mpicc_) +
                          R"( -O2 -shared -fPIC "$1" -o "$2" $(otf2-config --cflags --ldflags) -lotf2)",
                      {installed_path("share/mpiemu/recorder/recorder.c"), library, compiler});
  }

  std::string folder_ = "mpiemu.trace";
  std::string mpicc_;
  Words command_;
};

const Registration<Record> registration("record", "Trace a program under a real MPI library, for replay");

}  // namespace
}  // namespace mpiemu::cli
