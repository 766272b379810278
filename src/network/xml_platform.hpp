#pragma once

#include <memory>

#include "network/route_cache.hpp"
#include "platform/machine.hpp"

namespace mpiemu::network {

// A SimGrid XML file as SimGrid understands it.
class XmlPlatform {
 public:
  struct NamedLink {
    std::string name;
    Rate bandwidth;
    Time latency{};
    bool shared = true;
  };

  // Reads a file, unless it is the same as the last. Throws Error.
  static std::shared_ptr<XmlPlatform> open(const std::string& path);

  XmlPlatform(std::string path, std::string text);
  ~XmlPlatform();

  const std::vector<platform::SimGridHost>& hosts() const { return hosts_; }
  const std::vector<NamedLink>& links() const { return links_; }

  // Appends the way between two different hosts, as indices of links(). Throws Error if there is none.
  void extend(Route& route, int from, int to);

 private:
  class Reader;

  // A host's links to and from the centre of a star.
  struct Spoke {
    std::vector<LinkId> up;
    std::vector<LinkId> down;
  };

  void start_reader();
  void check_description() const;
  void ask_for_routes(int from, int to);

  std::string path_;
  std::string text_;
  std::unique_ptr<Reader> reader_;
  std::vector<platform::SimGridHost> hosts_;
  std::vector<NamedLink> links_;
  std::vector<Spoke> spokes_;  // by host, if the platform is a star
  RouteCache routes_;          // if not
  int routes_per_question_ = 16;
};

}  // namespace mpiemu::network
