#pragma once

#include "core/base/idmap.h"
#include "core/formats/drmemtrace/callstack.h"
#include "core/formats/drmemtrace/lastinstruction.h"
#include "core/trace/schedule.h"

namespace corelane::drmemtrace {

/// Where a walk over one thread's records stands.
struct ThreadWalk {
    CallStack stack;
    LastInstruction last;
    /// The bytes recorded for the instruction that comes next.
    std::string encoding;
    /// Otherwise the stack stays empty.
    bool followsCalls = true;
};

/// Counts instructions by their call stack, for one workload.
class StackCounter {
public:
    /// A pc under the stack of `parent`. Node 0 is the root.
    struct Node {
        std::uint64_t pc = 0;
        std::uint32_t parent = 0;
        /// The node that last came after this one: nearly always the next one's, with no need to look it up.
        std::uint32_t successor = 0;
        std::int64_t instructions = 0;
    };

    /// Empty for a pc whose code changed.
    using Encodings = IdMap<std::string>;

    /// Follows `records`, before which the thread has run `ordinal` instructions, and counts those within the
    /// ascending, disjoint `ranges`. Returns the ordinal after them. Throws `Error` if there are too many stacks.
    std::int64_t walk(std::span<const Record> records, std::uint64_t fileType, ThreadWalk &thread, std::int64_t ordinal,
                      std::span<const InstructionRange> ranges);

    /// Parents come before their children.
    [[nodiscard]] const std::vector<Node> &nodes() const { return m_nodes; }
    [[nodiscard]] const Encodings &encodings() const { return m_encodings; }
    [[nodiscard]] bool reachedDepthLimit() const { return m_reachedDepthLimit; }

private:
    struct NodeKeyHash {
        std::size_t operator()(const std::pair<std::uint32_t, std::uint64_t> &key) const
        {
            return IdMixer()(key.second ^ std::uint64_t(key.first) << 32);
        }
    };

    std::uint32_t childOf(std::uint32_t parent, std::uint64_t pc);
    void count(const CallStack &stack, std::uint64_t pc);
    void push(CallStack &stack, CallStack::Call call);
    void endReturn(CallStack &stack, std::uint64_t nextPc);
    void followMarker(CallStack &stack, const Record &marker);
    void keepEncoding(ThreadWalk &thread, const Record &instruction);

    std::vector<Node> m_nodes{Node{.parent = UINT32_MAX}};
    tsl::robin_map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t, NodeKeyHash> m_children;
    /// The root, then the nodes of the stack's outermost calls. Those of the rest are found once something is counted.
    std::vector<std::uint32_t> m_path;
    std::uint32_t m_previous = 0;
    Encodings m_encodings;
    bool m_reachedDepthLimit = false;
};

} // namespace corelane::drmemtrace
