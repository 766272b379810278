#include "compute/origin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fstream>
#include <sstream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "compute/own_code.hpp"

namespace mpiemu::compute {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_fact = "the file ";
constexpr std::string_view variable_fact = "the variable ";

// Values may be secrets, or no text, so none is kept as it is.
std::string value_of(const std::string& fact, const Circumstances& run) {
  if (fact.starts_with(file_fact)) return checksum_of_file(fs::path(run.directory) / fact.substr(file_fact.size()));
  if (fact.starts_with(variable_fact)) {
    const auto variable = run.environment->find(fact.substr(variable_fact.size()));
    return variable == run.environment->end() ? "none" : checksum_of(variable->second);
  }
  if (fact == cores_fact) return run.cores;
  if (fact == input_fact) return checksum_of_file("/proc/self/fd/0");
  if (run.command.empty()) return "none";
  if (fact == "the program") return checksum_of_file(run.command.front());
  return checksum_of(fmt::format("{}", fmt::join(run.command.begin() + 1, run.command.end(), "\n")));
}

bool belongs_to_the_system(std::string_view path) {
  constexpr auto folders =
      std::to_array<std::string_view>({"/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/lib/", "/lib64/"});
  return !path.starts_with("/dev/shm/") &&
         std::ranges::any_of(folders, [&](std::string_view folder) { return path.starts_with(folder); });
}

// Or to the shell.
bool belongs_to_the_launcher(std::string_view variable) {
  constexpr auto of_the_place =
      std::to_array<std::string_view>({"HOSTNAME", "ENVIRONMENT", "TMPDIR", "PWD", "OLDPWD", "SHLVL", "_"});
  return variable.starts_with("MPIEMU_") || variable.starts_with("PMI_") || variable.starts_with("LD_") ||
         std::ranges::count(of_the_place, variable) > 0;
}

// What a shell or an interpreter reads goes unseen, so what its script names is taken for read: variables as in $N or
// "WORK", and files.
void add_mentions(const std::string& script, const std::string& directory, Inputs& inputs) {
  constexpr std::string_view capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  const std::string letters = std::string(capitals) + "abcdefghijklmnopqrstuvwxyz";
  for (std::size_t at = 0; (at = script.find_first_of("$\"'", at)) != std::string::npos;) {
    const bool is_expansion = script[at++] == '$';
    if (is_expansion && script[at] == '{') ++at;
    const std::string name = script.substr(at, script.find_first_not_of(is_expansion ? letters : capitals, at) - at);
    const bool is_whole = is_expansion || script[at + name.size()] == script[at - 1];
    if (is_whole && !name.empty() && std::isdigit(name[0]) == 0) inputs.variables.insert(name);
  }
  std::set<std::string> words;
  boost::split(words, script, boost::is_any_of(" \t\r\n\"'<>=;(),|&"));
  for (const std::string& word : words) {
    if (std::error_code ignored; fs::is_regular_file(fs::path(directory) / word, ignored))
      inputs.files.insert(fs::path(directory) / word);
  }
}

}  // namespace

Inputs with_mentions(Inputs inputs, const Circumstances& run) {
  constexpr std::uintmax_t longest_script = 256 << 10;
  for (const std::string& word : run.command) {
    if (&word != run.command.data()) add_mentions(word, run.directory, inputs);
    const fs::path path = fs::path(run.directory) / word;
    if (std::error_code error; fs::file_size(path, error) > longest_script) continue;
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    if (text.view().starts_with("#!") || word.ends_with(".py") || word.ends_with(".sh"))
      add_mentions(text.str(), run.directory, inputs);
  }
  return inputs;
}

Origin origin_of(const Circumstances& run, const Inputs& seen, fs::file_time_type start) {
  const Inputs inputs = with_mentions(seen, run);
  Origin origin{{"the program", ""}, {"the list of arguments", ""}, {input_fact, ""}};
  if (inputs.threads) origin[cores_fact];

  std::set<std::string> variables = inputs.variables;
  variables.insert(run.given_variables.begin(), run.given_variables.end());
  if (inputs.threads || run.environment->contains("OMP_NUM_THREADS")) variables.insert("OMP_NUM_THREADS");
  for (const std::string& name : variables) {
    if (!belongs_to_the_launcher(name)) origin[std::string(variable_fact) + name];
  }

  // An interpreter reads its script before it is a rank.
  std::set<std::string> files = inputs.files;
  for (std::size_t at = 1; at < run.command.size(); ++at) files.insert(fs::path(run.directory) / run.command[at]);
  for (const std::string& file : files) {
    std::error_code error;
    const bool was_missed = inputs.files.contains(file) && !fs::exists(file, error);
    const bool was_read = fs::is_regular_file(file, error) && fs::last_write_time(file, error) < start;
    // Saved times outlive the version of mpiemu that measured them.
    if (belongs_to_the_system(file) || is_ours(fs::canonical(file, error).native()) || !(was_missed || was_read))
      continue;
    if (fs::equivalent(file, "/proc/self/fd/0", error) ||
        (!run.command.empty() && fs::equivalent(file, run.command[0], error)))
      continue;
    // So that the folder may move.
    const fs::path path = fs::path(file).lexically_normal(), inside = path.lexically_relative(run.directory);
    origin[std::string(file_fact) + (*inside.begin() == ".." ? path : inside).string()];
  }

  for (auto& [fact, value] : origin) value = value_of(fact, run);
  return origin;
}

std::optional<std::string> find_change(const Origin& saved, const Circumstances& run) {
  for (const auto& [fact, value] : saved) {
    if (value_of(fact, run) != value) return fact;
  }
  for (const std::string& name : run.given_variables) {
    if (std::string fact = std::string(variable_fact) + name; !saved.contains(fact) && !belongs_to_the_launcher(name))
      return fact;
  }
  return std::nullopt;
}

}  // namespace mpiemu::compute
