#pragma once

#include "core/base/idmap.h"
#include "core/base/job.h"
#include "core/import/diagnostics.h"
#include "core/trace/profile.h"

namespace corelane {

/// Collects samples that name a node in a tree of calls, which may be defined before or after them.
class StackTree {
public:
    struct Node {
        std::optional<std::uint64_t> parent;
        /// A node without one adds no frame.
        std::string function;
        std::string module;
        std::string file;
        std::uint32_t line = 0;
    };

    void define(std::uint64_t id, Node node) { m_nodes[id] = std::move(node); }
    void addSample(Time time, ThreadIndex thread, std::uint64_t node, std::int64_t weight = 1)
    {
        m_samples.push_back({time, node, thread, weight});
    }

    /// For the samples of one thread that were taken whatever it did: each then stands for the time until the next.
    void weighByTime() { m_weighsByTime = true; }

    /// Adds a profile if there are any samples.
    void finish(Trace &trace, Diagnostics &diagnostics, const Job &job) const;

private:
    struct NodeSample {
        Time time = 0;
        std::uint64_t node = 0;
        ThreadIndex thread = noThread;
        std::int64_t weight = 1;
    };

    IdMap<Node> m_nodes;
    std::vector<NodeSample> m_samples;
    bool m_weighsByTime = false;
};

} // namespace corelane
