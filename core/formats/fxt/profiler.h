#pragma once

#include "core/base/job.h"
#include "core/base/stringpool.h"
#include "core/trace/profile.h"

#include <map>
#include <memory>

namespace corelane::fxt {

/// Collects profiler records. Addresses are resolved at the end, since a backtrace may precede its mappings.
class Profiler {
public:
    void addModule(std::uint64_t process, std::uint64_t id, std::string_view name, std::string_view buildId);
    void addMapping(std::uint64_t process, std::uint64_t module, std::uint64_t start, std::uint64_t length,
                    std::uint64_t elfAddress);
    /// `addresses` are little-endian words, leaf first.
    void addBacktrace(Time time, std::uint64_t process, ThreadIndex thread, std::string_view addresses);

    [[nodiscard]] std::int64_t samples() const { return std::ssize(m_samples); }
    /// Null without samples.
    [[nodiscard]] std::shared_ptr<const Profile> finish(const Job &job) const;

private:
    struct Module {
        bool isDefined = false;
        bool isMain = false;
        std::string name;
        std::string buildId;
    };

    struct Mapped {
        std::uint64_t process = 0;
        std::size_t module = 0;
        Mapping range;
    };

    /// The latest module of that id, which is added undefined if there is none.
    std::size_t moduleIndex(std::uint64_t process, std::uint64_t id);

    std::vector<Module> m_modules;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> m_moduleIndexes;
    std::vector<Mapped> m_mappings;
    /// The koid of a process, then the addresses. A sample's `stack` is an index in here.
    StringPool m_backtraces;
    std::vector<Sample> m_samples;
};

} // namespace corelane::fxt
