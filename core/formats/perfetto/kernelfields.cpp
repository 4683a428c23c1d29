#include "core/formats/perfetto/kernelfields.h"

#include "core/formats/perfetto/wire.h"
#include "core/io/textscanner.h"

namespace corelane::perfetto {
namespace {

constexpr std::int64_t genericEvent = 327;

/// A trace holds only numbers for its events and their fields. These are the events that usual configurations record:
/// each one's name, and then those of its fields from 1.
constexpr std::pair<std::int64_t, std::string_view> eventLayouts[]{
    {11, "cpu_frequency state cpu_id"},
    {12, "cpu_frequency_limits min_freq max_freq cpu_id"},
    {13, "cpu_idle state cpu_id"},
    {14, "clock_enable name state cpu_id"},
    {15, "clock_disable name state cpu_id"},
    {16, "clock_set_rate name state cpu_id"},
    {18, "sched_blocked_reason pid caller io_wait"},
    {19, "sched_cpu_hotplug affected_cpu error status"},
    {21, "ipi_entry reason"},
    {22, "ipi_exit reason"},
    {23, "ipi_raise target_cpus reason"},
    {24, "softirq_entry vec"},
    {25, "softirq_exit vec"},
    {26, "softirq_raise vec"},
    {35, "lowmemory_kill comm pid pagecache_size pagecache_limit free"},
    {36, "irq_handler_entry irq name handler"},
    {37, "irq_handler_exit irq ret"},
    {45, "block_rq_issue dev sector nr_sector bytes rwbs comm cmd"},
    {46, "mm_vmscan_direct_reclaim_begin order may_writepage gfp_flags"},
    {47, "mm_vmscan_direct_reclaim_end nr_reclaimed"},
    {48, "mm_vmscan_kswapd_wake nid order zid"},
    {49, "mm_vmscan_kswapd_sleep nid"},
    {50, "binder_transaction debug_id target_node to_proc to_thread reply code flags"},
    {51, "binder_transaction_received debug_id"},
    {52, "binder_set_priority proc thread old_prio new_prio desired_prio"},
    {56, "workqueue_activate_work work function"},
    {57, "workqueue_execute_end work function"},
    {58, "workqueue_execute_start work function"},
    {59, "workqueue_queue_work work function workqueue req_cpu cpu workqueue"},
    {67, "cgroup_attach_task dst_root dst_id pid comm cname dst_level dst_path"},
    {97, "mm_filemap_add_to_page_cache pfn i_ino index s_dev page"},
    {98, "mm_filemap_delete_from_page_cache pfn i_ino index s_dev page"},
    {99, "mm_compaction_begin zone_start migrate_pfn free_pfn zone_end sync"},
    {103, "mm_compaction_end zone_start migrate_pfn free_pfn zone_end sync status"},
    {113, "suspend_resume action val start"},
    {125, "block_rq_complete dev sector nr_sector errors rwbs cmd error"},
    {126, "block_rq_insert dev sector nr_sector bytes rwbs comm cmd"},
    {235, "task_newtask pid comm clone_flags oom_score_adj"},
    {236, "task_rename pid oldcomm newcomm oom_score_adj"},
    {237, "sched_process_exec filename pid old_pid"},
    {238, "sched_process_exit comm pid tgid prio"},
    {239, "sched_process_fork parent_comm parent_pid child_comm child_pid"},
    {240, "sched_process_free comm pid prio"},
    {241, "sched_process_hang comm pid"},
    {242, "sched_process_wait comm pid prio"},
    {313, "rss_stat member size curr mm_id"},
    {322, "clk_set_rate name rate"},
    {323, "binder_transaction_alloc_buf data_size debug_id offsets_size extra_buffers_size"},
    {324, "signal_deliver code sa_flags sig"},
    {325, "signal_generate code comm group pid result sig"},
    {326, "oom_score_adj_update comm oom_score_adj pid"},
    {328, "mm_event_record avg_lat count max_lat type"},
    {329, "sys_enter id args"},
    {330, "sys_exit id ret"},
    {331, "zero flag name pid value"},
    {332, "gpu_frequency gpu_id state"},
    {333, "sde_tracing_mark_write pid trace_name trace_type value trace_begin"},
    {334, "mark_victim pid"},
    {335, "ion_stat buffer_id len total_allocated"},
    {340, "gpu_mem_total gpu_id pid size"},
    {341, "thermal_temperature id temp temp_prev thermal_zone"},
    {342, "cdev_update target type"},
    {348, "dpu_tracing_mark_write pid trace_name trace_begin name type value"},
    {350, "mali_tracing_mark_write name pid type value"},
    {351, "dma_heap_stat inode len total_allocated"},
    {353, "sched_pi_setprio comm newprio oldprio pid"},
    {360, "netif_receive_skb len name skbaddr"},
    {361, "net_dev_xmit len name rc skbaddr"},
    {491, "sched_migrate_task comm pid prio orig_cpu dest_cpu running load"},
    {551, "hrtimer_start hrtimer function expires softexpires mode"},
    {552, "hrtimer_cancel hrtimer"},
    {553, "hrtimer_expire_entry hrtimer now function"},
    {554, "hrtimer_expire_exit hrtimer"},
    {559, "local_timer_entry vector"},
    {560, "local_timer_exit vector"},
};

std::string_view wordNumber(std::string_view words, std::uint32_t number)
{
    TextScanner scanner(words);
    for (; number > 0 && !scanner.rest().empty(); --number) {
        scanner.word();
        scanner.skipSpaces();
    }
    return scanner.word();
}

/// The wire does not say which numbers have a sign. One far below 0 is an address of the kernel's.
void writeKernelNumber(ArgumentWriter &writer, std::uint64_t value)
{
    if (std::int64_t(value) < INT32_MIN)
        writer.address(value);
    else
        writer.number(std::int64_t(value));
}

} // namespace

void KernelFields::convertGeneric(KernelEvent &event)
{
    event.name = bytesIn(event.text, 1);
    for (Message fields(event.text); fields.next();) {
        if (fields.key() != delimited(2))
            continue;
        m_writer.key(bytesIn(fields.bytes(), 1));
        const std::uint64_t number = numberIn(fields.bytes(), 4) | numberIn(fields.bytes(), 5);
        if (const std::string_view text = bytesIn(fields.bytes(), 3); !text.empty())
            m_writer.text(text);
        else
            writeKernelNumber(m_writer, number);
    }
}

void KernelFields::convert(KernelEvent &event, const IncrementalState &state)
{
    m_writer.clear();
    if (event.number == genericEvent) {
        convertGeneric(event);
        event.text = m_writer.members();
        return;
    }
    const auto known = std::ranges::find(eventLayouts, event.number, [](const auto &entry) { return entry.first; });
    const std::string_view layout = known != std::end(eventLayouts) ? known->second : "";
    event.name = !layout.empty() ? wordNumber(layout, 0) : m_name.assign(fmt::format("ftrace event {}", event.number));
    std::uint32_t previous = 0;
    int repeats = 0;
    for (Message in(event.text); in.next();) {
        repeats = std::exchange(previous, in.field()) == in.field() ? repeats + 1 : 0;
        const std::string_view name = wordNumber(layout, in.field());
        if (name.empty() || repeats > 0)
            m_writer.key((name.empty() ? fmt::format("field{}", in.field()) : std::string(name))
                         + (repeats > 0 ? fmt::format("[{}]", repeats) : ""));
        else
            m_writer.key(name);
        const std::string_view symbol =
            name == "caller" || name == "function" ? state.text(Interned::KernelSymbol, in.number()) : "";
        if (in.key() == delimited(in.field()) || !symbol.empty())
            m_writer.text(in.key() == delimited(in.field()) ? in.bytes() : symbol);
        else
            writeKernelNumber(m_writer, in.number());
    }
    event.text = m_writer.members();
}

} // namespace corelane::perfetto
