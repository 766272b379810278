#pragma once

#include <algorithm>

#include "cli/options.hpp"

namespace mpiemu::cli {

// A handler for "A,B,..." that adds what `parse` makes of each to a list, unless it is there already.
template <typename Item, typename Parse>
Options::Handler each_of(std::vector<Item>& list, Parse parse) {
  return [&list, parse](const std::string& text) {
    for (const std::string& word : split(text, ',')) {
      const Item item = parse(word);
      if (std::ranges::count(list, item) == 0) list.push_back(item);
    }
  };
}

}  // namespace mpiemu::cli
