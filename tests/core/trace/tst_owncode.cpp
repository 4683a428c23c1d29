#include "core/symbols/profilebuilder.h"
#include "core/trace/owncode.h"
#include "tests/support/suite.h"

namespace corelane::test {
namespace {

struct Code {
    std::string function;
    std::string path;
};

/// `stack` is innermost first.
std::string waitingFunctionOf(const std::vector<Code> &stack)
{
    ProfileBuilder builder;
    std::vector<std::uint32_t> locations;
    locations.reserve(stack.size());
    for (const Code &code : stack)
        locations.push_back(builder.location(
            {.address = locations.size(),
             .mapping = builder.mapping({.path = code.path}),
             .frames = {builder.frame(code.function, std::filesystem::path(code.path).filename().native())}}));
    const std::uint32_t index = builder.stack(locations);
    const Profile profile = builder.finish();
    return profile.functions[ownFramesOf(profile, true)[index].value().function].name;
}

class TestOwnCode : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aWaitBelongsToTheUsersOwnCode()
    {
        const Code libc{"fdatasync", "/usr/lib/libc.so.6"};
        const Code library{"sqlite3_step", "/usr/lib/libsqlite3.so.0"};
        QCOMPARE(waitingFunctionOf({libc, library, {"save", "/home/me/app"}, {"main", "/home/me/app"}}), "save");
        QCOMPARE(waitingFunctionOf({libc, library, {"save", "/usr/local/bin/app"}}), "save");
        QCOMPARE(waitingFunctionOf({libc, library, {"app+0x10", "/home/me/app"}}), "sqlite3_step");
        QCOMPARE(waitingFunctionOf({libc, library, {"main", "/usr/bin/sqlite3"}}), "sqlite3_step");
    }

    void aWaitBelongsToTheCallerOfALocksWrapper()
    {
        const auto under = [](const std::string &function) {
            return waitingFunctionOf(
                {{"pthread_mutex_lock", "/usr/lib/libc.so.6"}, {function, "/home/me/app"}, {"save", "/home/me/app"}});
        };
        for (const char *wrapper : {"db::Mutex::Lock", "MutexLock::MutexLock", "ScopedLock<Queue>::ScopedLock",
                                    "Barrier::wait", "uv_mutex_lock", "Table::lock"})
            QCOMPARE(under(wrapper), "save");
        for (const char *own : {"Block::flush", "Clock::now", "unlock_door", "LockManager::detect", "wait_reply"})
            QCOMPARE(under(own), own);
    }
};

const Suite<TestOwnCode> ownCodeSuite;

} // namespace
} // namespace corelane::test

#include "tst_owncode.moc"
