#include "base/function.hpp"

#include <deque>
#include <map>
#include <string>

#include "base/function_table.hpp"

namespace mpiemu {
namespace {

constexpr int listed = std::size(function_table);

std::deque<ApiFunction>& unlisted() {
  static std::deque<ApiFunction> functions;
  return functions;
}

}  // namespace

const ApiFunction* function_with(FunctionId id) {
  const auto number = static_cast<int>(id);
  if (id == FunctionId::none) return nullptr;
  return number < listed ? &function_table[number] : &unlisted()[number - listed];
}

const ApiFunction& function_named(std::string_view name) {
  static auto ids = [] {
    std::map<std::string, FunctionId, std::less<>> all;
    for (const ApiFunction& function : function_table) all.emplace(function.name, function.id);
    return all;
  }();
  auto found = ids.find(name);
  if (found == ids.end()) {
    found = ids.emplace(name, FunctionId{listed + static_cast<int>(unlisted().size())}).first;
    unlisted().push_back({found->second, found->first.c_str()});
  }
  return *function_with(found->second);
}

}  // namespace mpiemu
