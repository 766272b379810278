#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/suggestion.hpp"

namespace mpiemu {

// Models of one kind, by their `name`. A later one replaces an earlier, so a plugin can stand in for a shipped model.
template <typename Model>
class Registry {
 public:
  void add(Model model) {
    const std::string_view name = model.name;
    models_.insert_or_assign(name, std::move(model));
  }

  const std::map<std::string_view, Model>& all() const { return models_; }

  // Throws Error. `origin` is where the user gave the name.
  const Model& find(const std::string& name, std::string_view kind, const std::string& origin) const {
    if (const auto found = models_.find(name); found != models_.end()) return found->second;
    std::vector<std::string> known;
    for (const auto& entry : models_) known.emplace_back(entry.first);
    throw Error("{}: unknown {} '{}' (a model of your own needs --plugin); {}", origin, kind, name,
                suggest(name, known));
  }

 private:
  std::map<std::string_view, Model> models_;
};

}  // namespace mpiemu
