#pragma once

#include "core/symbols/dwarfframes.h"

#include <elfutils/libdw.h>

#include <optional>
#include <unordered_map>

namespace corelane {

/// One pass over a unit's tree. It never goes back, whatever a damaged file's sibling links say, and passes over what
/// is nested absurdly deep, so a recursive visitor ends soon.
class DwarfWalk {
public:
    template<class Visit>
    void forEachChild(Dwarf_Die &parent, Visit visit)
    {
        constexpr int deepest = 1024;
        Dwarf_Die child;
        if (++m_depth <= deepest) {
            for (int status = dwarf_child(&parent, &child);
                 status == 0 && std::less<const void *>()(m_latest, child.addr);
                 status = dwarf_siblingof(&child, &child)) {
                m_latest = child.addr;
                visit(child);
            }
        }
        --m_depth;
    }

private:
    const void *m_latest = nullptr;
    int m_depth = 0;
};

/// A namespace, class or the like, which has no code of its own but may hold functions.
[[nodiscard]] bool isNamingScope(int tag);

/// Names the functions of one `Dwarf` handle, each once.
class DwarfNames {
public:
    /// `entry` is a subprogram or an inlined subroutine.
    [[nodiscard]] std::shared_ptr<const SourceFunction> functionOf(Dwarf_Die entry);

private:
    std::string nameOf(Dwarf_Die entry, int depth);
    std::optional<Dwarf_Die> scopeAround(Dwarf_Die entry);
    void indexScopes(Dwarf_Die &entry, Dwarf_Die *scope, DwarfWalk &walk);

    /// By the address of an entry's bytes, which unlike its offset is unique across supplementary files.
    std::unordered_map<const void *, std::shared_ptr<const SourceFunction>> m_functions;
    /// The functions and scopes of a unit that lie in another scope, in file order, each with that scope.
    using ScopeIndex = std::vector<std::pair<const void *, Dwarf_Die>>;
    std::unordered_map<const Dwarf_CU *, ScopeIndex> m_scopes;
};

} // namespace corelane
