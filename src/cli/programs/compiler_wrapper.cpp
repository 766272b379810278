// mpicc, mpicxx and mpifort: the system's compiler, with our header and libraries added. The build defines which
// language.
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sstream>
#include <vector>

#include "base/error.hpp"
#include "base/installation.hpp"
#include "base/process.hpp"
#include "cli/shell.hpp"

namespace mpiemu::cli {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

bool has_any(const Words& words, const Words& wanted) {
  return std::ranges::find_first_of(words, wanted) != words.end();
}

// The variable may hold several words, as in "ccache gcc".
Words compiler() {
  const char* const chosen = std::getenv(MPIEMU_COMPILER_VARIABLE);
  std::istringstream text(chosen != nullptr ? chosen : "");
  const Words words(std::istream_iterator<std::string>(text), {});
  return words.empty() ? Words{MPIEMU_DEFAULT_COMPILER} : words;
}

constexpr bool is_fortran = std::string_view(MPIEMU_DEFAULT_COMPILER) == "gfortran";

// Under the names smpicc, smpicxx and smpif90, it adds what sources that were written for SMPI expect.
bool is_for_smpi() { return std::string_view(program_invocation_short_name).starts_with("smpi"); }

// With mpif.h, one function gets buffers of many types, which GNU Fortran otherwise takes for a mistake.
Words compile_flags() {
  const Words for_smpi = is_for_smpi() ? Words{"-I" + installed_path("include/for-smpi")} : Words{};
  return for_smpi + Words{"-I" + installed_path("include")} +
         (is_fortran ? Words{"-fallow-argument-mismatch"} : Words{});
}

// No symbol of the fiber library need be named by the program, so --as-needed would drop it.
Words link_flags() {
  const std::string folder = installed_path("lib");
  // SMPI's free() takes its shared allocations too.
  const Words for_smpi = is_for_smpi() ? Words{"-Wl,--wrap=free", "-lmpiemu-smpi"} : Words{};
  // A C program may have parts in Fortran.
  return Words{"-L" + folder, "-Wl,-rpath," + folder, "-Wl,--as-needed", "-lmpiemu-fortran", "-lmpiemu-cuda"} +
         for_smpi + Words{"-Wl,--no-as-needed", "-lmpiemu", "-lmpiemu-fiber", "-lm"};
}

bool stops_before_linking(const Words& arguments) {
  return has_any(arguments, {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-r"});
}

// Without an input, as in "mpicc -v", libraries would make the compiler try to link.
bool has_input(const Words& arguments) {
  return std::ranges::any_of(
      arguments, [](const std::string& word) { return word == "-" || word.starts_with("-l") || word[0] != '-'; });
}

// Build systems look for a flag outside the quotes, as in -I"/my folder".
void show(const Words& words) {
  std::string line;
  for (const std::string& word : words) {
    std::size_t flag = 0;
    for (const std::string_view prefix : {"-I", "-L", "-Wl,"}) {
      if (word.starts_with(prefix) && word != prefix) flag = prefix.size();
    }
    line += (line.empty() ? "" : " ") + word.substr(0, flag) + shell_quoted(word.substr(flag));
  }
  fmt::print("{}\n", line);
}

// Answers MPICH's and Open MPI's questions about the command line.
Words answer(const std::string& question, const Words& arguments) {
  const Words compile = compiler() + compile_flags() + arguments;
  if (question == "-compile-info" || question == "-compile_info") return compile;
  if (question == "-showme:compile" || question == "-show-compile-info") return compile_flags();
  if (question == "-showme:link" || question == "-show-link-info") return link_flags();
  if (question == "-showme:command") return compiler();
  if (question == "-showme:incdirs") return {installed_path("include")};
  if (question == "-showme:libdirs") return {installed_path("lib")};
  if (question == "-showme:libs") return {"mpiemu-fortran", "mpiemu", "mpiemu-fiber", "m"};
  if (question == "-showme:version") return {"mpiemu", MPIEMU_VERSION};
  if (question.starts_with("-showme:")) throw Error("unknown option {}", question);
  return stops_before_linking(arguments) ? compile : compile + link_flags();
}

bool is_question(const std::string& word) {
  return word.starts_with("-showme") || has_any({word}, {"-show", "-compile-info", "-compile_info", "-link-info",
                                                         "-link_info", "-show-compile-info", "-show-link-info"});
}

int wrap(const Words& given) {
  Words arguments;
  std::string question;
  for (const std::string& word : given) {
    if (const std::string one_dash = word.substr(word.starts_with("--") ? 1 : 0); is_question(one_dash)) {
      question = one_dash;
    } else if (word.ends_with(".cu") && word[0] != '-') {
      throw Error("cannot compile {}: mpiemu models a GPU's copies and communication, and not its kernels", word);
    } else if (!has_any({word}, {"-trace-call-location", "-lcuda", "-lcudart", "-lcudart_static", "-lnccl"})) {
      // The first is smpicc's own, and libmpiemu-cuda stands in for the rest.
      arguments.push_back(word);
    }
  }
  if (!question.empty()) {
    show(answer(question, arguments));
    return 0;
  }

  Words command = compiler() + compile_flags() + arguments;
  if (has_input(arguments) && !stops_before_linking(arguments)) {
    if (has_any(arguments, {"-static", "--static", "-static-pie"})) {
      throw Error("a simulated program must be linked dynamically; leave out -static");
    }
#ifdef __SANITIZE_ADDRESS__
    command = command + Words{"-Wl,--no-as-needed", "-lasan"};
#endif
    command = command + link_flags();
  }
  become(command);
  throw Error("cannot run the compiler {}: {}; {} names another", command[0], std::strerror(errno),
              MPIEMU_COMPILER_VARIABLE);
}

}  // namespace
}  // namespace mpiemu::cli

int main(int argc, char** argv) {
  try {
    return mpiemu::cli::wrap({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mpiemu: %s\n", error.what());
    return 1;
  }
}
