#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace corelane {

/// The list of all formats, tables, pictures or the like. An `Entry` has a `name` and an `order`; defining a
/// `Registered<Entry>` at namespace scope, beside the code that it describes, adds it before `main` starts.
template<class Entry>
class Registered {
public:
    explicit Registered(Entry entry)
    {
        const auto rank = [](const Entry &listed) { return std::tuple(listed.order, std::string_view(listed.name)); };
        const auto place = std::ranges::upper_bound(entries(), rank(entry), {}, rank);
        entries().insert(place, std::move(entry));
    }

    [[nodiscard]] static const std::vector<Entry> &all() { return entries(); }

    [[nodiscard]] static const Entry *find(std::string_view name)
    {
        const auto found = std::ranges::find(all(), name, &Entry::name);
        return found == all().end() ? nullptr : &*found;
    }

    [[nodiscard]] static std::vector<std::string> names()
    {
        std::vector<std::string> result;
        for (const Entry &entry : all())
            result.emplace_back(entry.name);
        return result;
    }

private:
    static std::vector<Entry> &entries()
    {
        static std::vector<Entry> list;
        return list;
    }
};

} // namespace corelane
