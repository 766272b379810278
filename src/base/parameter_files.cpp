#include "base/parameter_files.hpp"

#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <regex>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace mpiemu {
namespace {

constexpr std::array<std::string_view, 4> file_lists = {"OMPI_MCA_mca_base_envar_file_prefix",
                                                        "OMPI_MCA_mca_base_param_file_prefix", parameter_files_variable,
                                                        "OMPI_MCA_mca_param_files"};

std::string unquoted(const std::string& text) {
  const bool is_quoted = text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

// A name alone passes on a variable, as all are anyway.
void set_assignment(Environment& settings, const std::string& text) {
  if (const std::size_t equals = text.find('='); equals != std::string::npos && equals > 0)
    settings[text.substr(0, equals)] = unquoted(text.substr(equals + 1));
}

void read_options(const std::string& line, Environment& settings) {
  constexpr std::size_t longest_line = 4096;
  if (line.size() > longest_line) throw Error("the line is longer than the limit of {} bytes", longest_line);
  static const std::string value = R"(("[^"]*"|'[^']*'|\S+))";
  static const std::regex variable(R"(\s*--?x\s+(\w+)\s*=(?:\s*(?=[^-\s])|(?=\S)))" + value);
  static const std::regex whole_variable(R"(\s*--?x\s+)" + value);
  static const std::regex parameter(R"(\s*--?mca\s+(\S+)\s+)" + value);
  std::string rest = line;
  std::smatch parts;
  const auto starts_with = [&](const std::regex& option) {
    return std::regex_search(rest, parts, option, std::regex_constants::match_continuous);
  };
  for (;; rest = parts.suffix()) {
    if (starts_with(variable)) {
      settings[parts[1]] = unquoted(parts[2]);
    } else if (starts_with(whole_variable)) {
      set_assignment(settings, unquoted(parts[1]));
    } else if (starts_with(parameter)) {
      settings["OMPI_MCA_" + parts.str(1)] = unquoted(parts[2]);
    } else {
      break;
    }
  }
  boost::trim(rest);
  if (!rest.empty() && !rest.starts_with('#'))
    throw Error("expected -x NAME=VALUE or --mca NAME VALUE, but found '{:.40}'", rest);
}

void read_parameter(const std::string& line, Environment& settings) {
  static const std::regex parameter_name("[-.\\w]+");
  const std::size_t equals = line.find('=');
  const std::string name = boost::trim_copy(line.substr(0, equals));
  if (equals == std::string::npos || name.size() > 200 || !std::regex_match(name, parameter_name))
    throw Error("expected NAME = VALUE, but found '{:.40}'", line);
  settings["OMPI_MCA_" + name] = unquoted(boost::trim_copy(line.substr(equals + 1)));
}

// Within a file, the last word holds.
Environment read_parameter_file(const std::string& path) {
  Environment settings;
  int number = 0;
  bool is_in_comment = false;
  for (const std::string& line : lines_of(read_text_file(path))) {
    ++number;
    const bool was_in_comment = is_in_comment || line.starts_with("/*");
    is_in_comment = was_in_comment && line.find("*/") == std::string::npos;
    if (was_in_comment || line.empty() || line.starts_with('#') || line.starts_with("//")) continue;
    try {
      line.starts_with('-') ? read_options(line, settings) : read_parameter(line, settings);
    } catch (const Error& error) {
      throw Error("{}:{}: {}", path, number, error.what());
    }
  }
  return settings;
}

}  // namespace

std::vector<std::string> parameter_files(const Environment& environment) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::vector<std::string> files;
  for (const std::string_view variable : file_lists) {
    const auto list = environment.find(variable);
    if (list == environment.end() || list->second == "none") continue;
    for (const std::string& item : split(list->second, ',')) {
      // Older versions put colons between them.
      for (const std::string& file : fs::exists(item, ignored) ? std::vector{item} : split(item, ':')) {
        if (!file.empty()) files.push_back(file);
      }
    }
  }
  const auto home = environment.find("HOME");
  if (home == environment.end() || environment.contains(file_lists[2]) || environment.contains(file_lists[3]))
    return files;
  if (const std::string own = home->second + "/.openmpi/mca-params.conf"; fs::exists(own, ignored))
    files.push_back(own);
  return files;
}

Environment with_parameter_files(Environment given, Environment inherited) {
  Environment environment = std::move(given);
  for (const auto& variable : inherited) {
    if (variable.first.starts_with("OMPI_MCA_") || variable.first == "HOME") environment.insert(variable);
  }
  const std::vector<std::string> files = parameter_files(environment);
  for (const std::string& file : files) environment.merge(read_parameter_file(file));
  environment.merge(inherited);
  for (const std::string_view variable : file_lists) {
    if (!files.empty()) environment.erase(std::string(variable));
  }
  if (!files.empty()) environment.emplace(parameter_files_variable, "none");

  const auto delimiter = environment.extract("OMPI_MCA_mca_base_env_list_delimiter");
  if (const auto list = environment.extract("OMPI_MCA_mca_base_env_list")) {
    for (const std::string& item : split(list.mapped(), delimiter ? delimiter.mapped()[0] : ';'))
      set_assignment(environment, item);
  }
  return environment;
}

}  // namespace mpiemu
