#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "platform/catalog.hpp"
#include "report/table.hpp"

namespace mpiemu::cli {
namespace {

class Platforms : public Command {
 public:
  void declare(Options& options) override {
    options.value("PLATFORM", "", name_, "A shipped name or a file, to show with every key that --set accepts");
    options.value("--set", "KEY=VALUE", overrides_, "Override a value first");
    options.value("--json", "FILE|-", json_file_, "Write the platform as a file that stands alone");
    options.footer("  mpiemu platforms\n  mpiemu platforms bgq\n  mpiemu platforms cluster --json mine.json");
  }

  int run() override {
    if (name_.empty()) {
      if (!overrides_.empty() || !json_file_.empty()) throw Error("name a platform, as in 'mpiemu platforms cluster'");
      list();
    } else if (json_file_.empty()) {
      show(platform::resolve_platform(name_, overrides_));
    } else {
      write_output(json_file_, platform::resolve_platform(name_, overrides_).json);
    }
    return 0;
  }

 private:
  static void list() {
    report::Table table;
    for (const auto& shipped : platform::shipped_platforms()) table.add({shipped.name, shipped.description});
    fmt::print("{}", table.text());
  }

  static void show(const platform::ResolvedPlatform& resolved) {
    report::Table table({"key", "value", "meaning"});
    for (const auto& row : resolved.rows) table.add({row.key, row.value.empty() ? "-" : row.value, row.description});
    fmt::print("{}{}{}\n\n{}", resolved.name, resolved.description.empty() ? "" : ": ", resolved.description,
               table.text());
  }

  std::string name_;
  Words overrides_;
  std::string json_file_;
};

const Registration<Platforms> registration("platforms", "List the shipped platforms, or show one in full");

}  // namespace
}  // namespace mpiemu::cli
