#include "cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <map>

namespace mpiemu::cli {
namespace {

using ValueCounts = std::map<std::string, int>;  // by an option's name, dashes included

ValueCounts value_counts(const Options& options) {
  ValueCounts counts = {{"-h", 0}, {"--help", 0}, {"-V", 0}, {"--version", 0}};
  for (const Option& option : options.all()) {
    if (!option.names.starts_with('-')) continue;
    for (const std::string& name : split(option.names, ',')) counts[name] = option.value_count;
  }
  return counts;
}

// MPI's launchers do not mind whether a name has one dash or two.
const ValueCounts::value_type& find_option(const ValueCounts& counts, const std::string& typed,
                                           const std::string& command) {
  for (const std::string& name : {typed, "-" + typed, typed.substr(1)}) {
    if (const auto found = counts.find(name); found != counts.end()) return *found;
  }
  Words known;
  for (const auto& [name, count] : counts) known.push_back(name);
  const std::string hint = suggest(typed.starts_with("--") ? typed : "-" + typed, known);
  throw Error("unknown option {}; {}", typed,
              hint.starts_with("did you mean") ? hint : fmt::format("see '{} --help'", command));
}

// Respells the options as CLI11 knows them, and sets aside the program, whose own options must stay untouched.
Words respell(const Options& options, const std::string& command, const Words& arguments) {
  const ValueCounts counts = value_counts(options);
  Words words;
  auto next = arguments.begin();
  while (next != arguments.end() && *next != "--") {
    if (!next->starts_with('-') || *next == "-") {
      if (options.program() != nullptr) break;
      words.push_back(*next++);
      continue;
    }
    const std::string& word = *next++;
    // A number may follow its option at once, as in -j4.
    const std::size_t digits = word.find_last_not_of("0123456789") + 1;
    const bool is_joined = digits > 1 && digits < word.size() && word[1] != '-' && word.find('=') == std::string::npos;
    const std::size_t equals = is_joined ? digits : word.find('=');
    const std::string typed = word.substr(0, equals);
    const auto& [name, count] = find_option(counts, typed, command);
    Words values;
    if (equals != std::string::npos) values.push_back(word.substr(equals + (is_joined ? 0 : 1)));
    if (std::ssize(values) > count) throw Error("{} takes no value", typed);
    while (std::ssize(values) < count) {
      if (const std::size_t at = values.empty() ? std::string::npos : values[0].find('='); at != std::string::npos) {
        values = {values[0].substr(0, at), values[0].substr(at + 1)};
      } else if (next == arguments.end() || (next->starts_with("--") && counts.contains(*next))) {
        throw Error("{} needs {}", typed, count == 1 ? "a value" : "a name and a value");
      } else {
        values.push_back(*next++);
      }
    }
    words.push_back(name);
    words.insert(words.end(), values.begin(), values.end());
  }
  if (options.program() == nullptr) {
    words.insert(words.end(), next, arguments.end());
  } else {
    options.program()->assign(next != arguments.end() && *next == "--" ? next + 1 : next, arguments.end());
  }
  return words;
}

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(bool takes_program) : takes_program_(takes_program) { column_width(34); }

  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = "\n" + Formatter::make_usage(app, std::move(name));
    if (takes_program_) usage.insert(usage.size() - 1, " PROGRAM [ARGS]");
    return usage;
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_positional()) return "";
    return " " + option->get_type_name() + (option->get_required() ? " (required)" : "");
  }

 private:
  bool takes_program_;
};

CLI::Option* declare(CLI::App& app, const Option& option) {
  CLI::Option* declared = nullptr;
  if (option.value_count == 0) {
    declared = app.add_flag(option.names, option.help);
  } else {
    declared = app.add_option(option.names, CLI::callback_t{}, option.help);
    declared->type_size(option.value_count)->type_name(option.value_names)->take_all();
    if (option.names == "FILES") declared->expected(0, -1)->allow_extra_args();
  }
  return declared->group(option.help.empty() ? "" : option.section)->required(option.is_required);
}

void call_handlers(const CLI::App& app, const std::map<const CLI::Option*, const Option*>& declared) {
  std::map<const CLI::Option*, Words> uses;
  std::map<const CLI::Option*, std::size_t> values_seen;
  // CLI11 lists an option once for each of its values.
  for (const CLI::Option* given : app.parse_order()) {
    const Option& option = *declared.at(given);
    Words& values = uses[given];
    values.push_back(given->results().at(values_seen[given]++));
    if (std::ssize(values) < option.value_count) continue;
    try {
      option.take(std::exchange(values, {}));
    } catch (const Error& error) {
      throw Error("{}: {}", given->get_name(), error.what());
    }
  }
}

}  // namespace

Parsed parse(const Options& options, const std::string& command, const std::string& summary, const Words& arguments) {
  CLI::App app(summary, command);
  app.formatter(std::make_shared<HelpFormatter>(options.program() != nullptr));
  app.footer(options.footer());
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("-V,--version", version_line(), "Print the version");
  std::map<const CLI::Option*, const Option*> declared;
  for (const Option& option : options.all()) declared[declare(app, option)] = &option;

  const Words words = respell(options, command, arguments);
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& answer) {
    app.exit(answer);
    return Parsed::answered;
  } catch (const CLI::ParseError& error) {
    throw Error("{}; see '{} --help'", error.what(), command);
  }
  call_handlers(app, declared);
  return Parsed::ready;
}

std::string version_line() { return "mpiemu " MPIEMU_VERSION; }

}  // namespace mpiemu::cli
