#pragma once

#include "core/import/kernelevent.h"
#include "core/import/slicebuilder.h"

namespace corelane {

class Importer;

/// The one place that gives Linux's trace events their meaning. Those of one core come in time order.
class KernelEventTracker {
public:
    /// Which tids become threads of the trace.
    enum class Listing : std::uint8_t {
        /// Those of every event's head, and of switches and wakes.
        Heads,
        /// Those of switches, wakes and markers.
        Scheduled,
        /// None: other records say which threads were recorded.
        None,
    };

    /// `isLinux414OrLater` is unset unless an earlier reading found it out.
    KernelEventTracker(Importer &importer, std::optional<bool> isLinux414OrLater)
        : m_importer(importer), m_isLinux414OrLater(isLinux414OrLater)
    {
    }

    void setListing(Listing listing) { m_listing = listing; }
    /// "5.10.107-android13". It decides what a switch's state 64 means.
    void setKernelRelease(std::string_view release);
    /// The release came after switches whose meaning it changes.
    [[nodiscard]] bool learntReleaseTooLate() const { return m_guessedRelease && m_isLinux414OrLater == true; }

    void apply(const KernelEvent &event);
    /// Counts what is still open.
    void finish();
    /// The thread's own or, for `noThread`, that of the core's events.
    SliceChannel channelFor(ThreadIndex thread, std::int64_t cpu);

private:
    struct OpenInterrupt {
        /// The event's name without `_entry`.
        std::string kind;
        std::string name;
        std::string arguments;
        Time begin = 0;
    };

    struct CoreState {
        /// Brought in by the latest switch that left its outgoing thread implied.
        TargetId latestTid = 0;
        std::vector<OpenInterrupt> interrupts;
        std::optional<SliceChannel> interruptChannel;
        std::optional<SliceChannel> eventChannel;
        std::optional<SliceBuilder::Counter> frequency;
        std::optional<SliceBuilder::Counter> idleState;
    };

    ThreadIndex applyHead(const KernelEvent &event);
    ThreadIndex scheduled(const NamedTask &task, Time time);
    void applySwitch(const KernelEvent &event, ThreadIndex head);
    void applyOther(const KernelEvent &event, ThreadIndex head);
    /// These two are false for an event of another kind.
    bool applyPowerEvent(const KernelEvent &event);
    bool applyInterrupt(const KernelEvent &event);
    void applyTaskEvent(const KernelEvent &event);
    void applySystemCall(const KernelEvent &event, ThreadIndex head);
    CoreState &coreOf(std::int64_t cpu);

    Importer &m_importer;
    Listing m_listing = Listing::Heads;
    std::optional<bool> m_isLinux414OrLater;
    bool m_guessedRelease = false;
    std::vector<CoreState> m_cores;
};

} // namespace corelane
