// The links and routes that SimGrid finds in an XML platform.

#include "base/error.hpp"
#include "network/topology.hpp"
#include "network/xml_platform.hpp"

namespace mpiemu::network {
namespace {

class SimGridFile final : public Topology {
 public:
  SimGridFile(const std::string& path, int nodes, Links& links) : file_(XmlPlatform::open(path)) {
    if (std::ssize(file_->hosts()) < nodes) {
      throw Error("{}: the platform has {} hosts, but {} are needed", path, file_->hosts().size(), nodes);
    }
    for (const XmlPlatform::NamedLink& link : file_->links()) links.add(1, link.bandwidth, link.latency, link.shared);
  }

  void extend(Route& route, int from, int to) override { file_->extend(route, from, to); }
  std::string link_name(LinkId link) const override { return file_->links()[link].name; }

 private:
  std::shared_ptr<XmlPlatform> file_;
};

}  // namespace

std::unique_ptr<Topology> make_topology(const platform::SimGridFile& file, const platform::Platform& platform,
                                        Links& links) {
  return std::make_unique<SimGridFile>(file.path, *platform.nodes, links);
}

}  // namespace mpiemu::network
