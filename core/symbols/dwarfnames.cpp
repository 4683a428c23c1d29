#include "core/symbols/dwarfnames.h"

#include "core/symbols/symbolname.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>

namespace corelane {
namespace {

/// Bounds the chains of references, which in a damaged file may be circles.
constexpr int longestDwarfChain = 32;

std::string_view integratedText(Dwarf_Die &entry, unsigned attributeName)
{
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr_integrate(&entry, attributeName, &attribute));
    return text ? text : "";
}

std::string_view linkageNameOf(Dwarf_Die &entry)
{
    const std::string_view name = integratedText(entry, DW_AT_linkage_name);
    return name.empty() ? integratedText(entry, DW_AT_MIPS_linkage_name) : name;
}

bool followReference(Dwarf_Die &entry, unsigned attributeName)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(&entry, attributeName, &attribute), &target))
        return false;
    entry = target;
    return true;
}

/// The entry that stands where the source declares it.
Dwarf_Die declarationOf(Dwarf_Die entry)
{
    for (int step = 0; step < longestDwarfChain; ++step) {
        if (!followReference(entry, DW_AT_abstract_origin) && !followReference(entry, DW_AT_specification))
            break;
    }
    return entry;
}

bool isPlainC(Dwarf_Die &unit)
{
    const int language = dwarf_srclang(&unit);
    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
}

} // namespace

bool isNamingScope(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type
        || tag == DW_TAG_union_type || tag == DW_TAG_module;
}

std::shared_ptr<const SourceFunction> DwarfNames::functionOf(Dwarf_Die entry)
{
    if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine)
        followReference(entry, DW_AT_abstract_origin);
    std::shared_ptr<const SourceFunction> &known = m_functions[entry.addr];
    if (!known) {
        const std::string_view linkageName = linkageNameOf(entry);
        Dwarf_Attribute attribute;
        Dwarf_Word line = 0;
        dwarf_formudata(dwarf_attr_integrate(&entry, DW_AT_decl_line, &attribute), &line);
        known = std::make_shared<const SourceFunction>(SourceFunction{
            nameOf(entry, 0), std::string(linkageName.empty() ? integratedText(entry, DW_AT_name) : linkageName),
            std::uint32_t(line)});
    }
    return known;
}

std::string DwarfNames::nameOf(Dwarf_Die entry, int depth)
{
    const int tag = dwarf_tag(&entry);
    if (const std::string_view linkageName = linkageNameOf(entry); !linkageName.empty() && !isNamingScope(tag))
        return shownName(linkageName);
    std::string name(integratedText(entry, DW_AT_name));
    if (name.empty() && !isNamingScope(tag))
        return {};
    if (name.empty())
        name = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
    // In the names of other languages, such as Go's "main.(*T).f", brackets are no arguments.
    else if (name.ends_with('>'))
        name = withoutArguments(name);
    const std::optional<Dwarf_Die> scope = scopeAround(declarationOf(entry));
    std::string outer = scope && depth < longestDwarfChain ? nameOf(*scope, depth + 1) : "";
    if (name == "operator()" && outer.ends_with("{unnamed type}"))
        outer.replace(outer.rfind('{'), std::string::npos, "{lambda}");
    return outer.empty() ? name : outer + "::" + name;
}

std::optional<Dwarf_Die> DwarfNames::scopeAround(Dwarf_Die entry)
{
    const auto [known, isNew] = m_scopes.try_emplace(entry.cu);
    const ScopeIndex &index = known->second;
    if (Dwarf_Die unit; isNew && dwarf_diecu(&entry, &unit, nullptr, nullptr) && !isPlainC(unit)) {
        DwarfWalk walk;
        indexScopes(unit, nullptr, walk);
    }
    const auto found =
        std::ranges::lower_bound(index, static_cast<const void *>(entry.addr), {}, &ScopeIndex::value_type::first);
    return found != index.end() && found->first == entry.addr ? std::optional(found->second) : std::nullopt;
}

void DwarfNames::indexScopes(Dwarf_Die &entry, Dwarf_Die *scope, DwarfWalk &walk)
{
    walk.forEachChild(entry, [&](Dwarf_Die &child) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block) {
            indexScopes(child, scope, walk);
        } else if (tag == DW_TAG_subprogram || isNamingScope(tag)) {
            if (scope)
                m_scopes[child.cu].emplace_back(child.addr, *scope);
            indexScopes(child, &child, walk);
        }
    });
}

} // namespace corelane
