#pragma once

#include "core/query/query.h"
#include "core/trace/profile.h"

namespace corelane {

/// A value of one profile, or of both sides of a comparison.
struct CallValue {
    std::int64_t a = 0;
    std::int64_t b = 0;

    /// What sets a node's order and width. With both sides in it, a stack that only one has still shows.
    [[nodiscard]] double weight() const { return double(a) + double(b); }

    CallValue &operator+=(const CallValue &other)
    {
        a += other.a;
        b += other.b;
        return *this;
    }

    bool operator==(const CallValue &) const = default;
};

struct CallNode {
    /// Indexes in `CallTree::functions` and `CallTree::nodes`.
    std::uint32_t function = 0;
    std::uint32_t parent = 0;
    /// The children are neighbours in `CallTree::nodes`: the heaviest first, and equals by name.
    std::uint32_t firstChild = 0;
    std::uint32_t childCount = 0;
    CallValue total;
    /// Of the stacks that end here.
    CallValue self;
};

enum class CallDirection : std::uint8_t {
    /// From the outermost callers to the leaves.
    TopDown,
    BottomUp,
};

/// Stacks merged where they begin alike.
struct CallTree {
    CallDirection direction = CallDirection::TopDown;
    /// As `Profile::unit`.
    std::string unit;
    bool isComparison = false;
    /// The first stands for the root, "all".
    std::vector<Function> functions{{"all"}};
    /// The root is first, and a parent precedes its children.
    std::vector<CallNode> nodes{CallNode()};
    /// What a reader must know to trust it.
    std::vector<std::string> notes;

    [[nodiscard]] const Function &functionOf(std::uint32_t node) const { return functions[nodes[node].function]; }
    /// Of the root's weight.
    [[nodiscard]] double shareOf(const CallValue &value) const;
};

/// With `against` (B), functions match by name alone. Stacks with a negative value are left out, with a note.
[[nodiscard]] CallTree callTreeOf(const Profile &profile, const Profile *against, CallDirection direction,
                                  const Job &job);
[[nodiscard]] CallTree callTreeOf(const Query &query, const std::optional<Query> &against, CallDirection direction,
                                  const Job &job);

/// The deepest node of `tree` that is reached by the names that lead to `node` in `other`.
[[nodiscard]] std::uint32_t counterpartIn(const CallTree &tree, const CallTree &other, std::uint32_t node);

struct CallSearch {
    /// For each of `CallTree::functions`. Empty if nothing is searched for.
    std::vector<bool> matches;
    /// Of the stacks that hold a match, each counted once.
    CallValue matched;
};

/// Finds the functions whose name holds `text`, in any letter case.
[[nodiscard]] CallSearch searchCalls(const CallTree &tree, std::string_view text, const Job &job);
/// "12% matched"
[[nodiscard]] std::string describeSearch(const CallTree &tree, const CallSearch &search);

/// "1,200 samples", "1.50 MiB" or "12.4 ms"
[[nodiscard]] std::string formatAmount(std::int64_t value, std::string_view unit);
/// From A to B: "+35%", "−8%", "new", "gone" or "no change".
[[nodiscard]] std::string formatChange(const CallValue &value);

} // namespace corelane
