#pragma once

#include "core/trace/profile.h"

#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>

namespace corelane::gperftools {

/// Gathers stacks and writes them as a profile in 8-byte little-endian slots. It is stopped when new, and while it is
/// stopped all but `start` do nothing.
class Collector {
public:
    static constexpr std::size_t deepestStack = 254;
    static constexpr int defaultFrequency = 100;

    struct State {
        bool isRunning = false;
        std::filesystem::path file;
        std::chrono::system_clock::time_point startTime;
        std::uint64_t samples = 0;

        bool operator==(const State &) const = default;
    };

    Collector() = default;
    ~Collector();
    Collector(const Collector &) = delete;
    Collector &operator=(const Collector &) = delete;

    /// Creates or empties the file. It fails, and changes nothing, if the collector is running, the frequency in hertz
    /// is not above 0, or the file cannot be opened. `mappings` become the text, the main executable's first.
    [[nodiscard]] bool start(const std::filesystem::path &file, int frequency = defaultFrequency,
                             std::vector<Mapping> mappings = {});
    /// Adds `count` samples. `stack` is leaf first.
    void add(std::span<const std::uint64_t> stack, std::uint64_t count = 1);
    /// Writes the stacks that were added since the last flush.
    void flush();
    /// Completes the file. Returns false if any of it could not be written.
    bool stop();
    /// Closes the file as it is.
    void reset();

    [[nodiscard]] const State &state() const { return m_run.state; }

private:
    using Counts = std::map<std::vector<std::uint64_t>, std::uint64_t>;

    /// All that lasts from a start to a stop.
    struct Run {
        State state;
        std::ofstream output;
        std::vector<Mapping> mappings;
        /// Unset once it is written.
        std::optional<std::array<std::uint64_t, 5>> header;
        Counts pending;
        std::vector<Counts::const_iterator> pendingOrder;
    };

    void writeSlots(std::span<const std::uint64_t> slots);
    void writeText();

    Run m_run;
};

} // namespace corelane::gperftools
