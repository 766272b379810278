#include "study/sweep/mentions.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fstream>
#include <sstream>

namespace mpiemu::study {
namespace {

void add_variables(const std::string& script, compute::Inputs& inputs) {
  constexpr std::string_view capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  const std::string letters = std::string(capitals) + "abcdefghijklmnopqrstuvwxyz";
  for (std::size_t at = 0; (at = script.find_first_of("$\"'", at)) != std::string::npos;) {
    const bool is_expansion = script[at++] == '$';
    if (is_expansion && script[at] == '{') ++at;
    const std::string name = script.substr(at, script.find_first_not_of(is_expansion ? letters : capitals, at) - at);
    const bool is_whole = is_expansion || script[at + name.size()] == script[at - 1];
    if (is_whole && !name.empty() && std::isdigit(name[0]) == 0) inputs.variables.insert(name);
  }
}

// The text of a file, if it is a script.
std::string script_in(const std::string& path) {
  constexpr std::uintmax_t longest_script = 256 << 10;
  if (std::error_code error; std::filesystem::file_size(path, error) > longest_script) return "";
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.view().starts_with("#!") || path.ends_with(".py") || path.ends_with(".sh") ? text.str() : "";
}

}  // namespace

void add_mentions(const std::vector<std::string>& command, compute::Inputs& inputs) {
  std::vector<std::string> texts = command;
  std::set<std::string> followed;
  for (const std::string& file : inputs.files) {
    if (file.ends_with(".sh") && followed.insert(file).second) texts.push_back(script_in(file));
  }
  while (!texts.empty()) {
    const std::string text = std::move(texts.back());
    texts.pop_back();
    add_variables(text, inputs);
    std::set<std::string> words = {text};
    std::vector<std::string> parts;
    boost::split(parts, text, boost::is_any_of(" \t\r\n\"'<>=;(),|&"));
    words.insert(parts.begin(), parts.end());
    for (const std::string& word : words) {
      if (std::error_code ignored; !std::filesystem::is_regular_file(word, ignored) || !followed.insert(word).second)
        continue;
      inputs.files.insert(std::filesystem::absolute(word));
      texts.push_back(script_in(word));
    }
  }
}

}  // namespace mpiemu::study
