#pragma once

#include "core/base/registry.h"

#include <QObject>
#include <QTest>

#include <filesystem>
#include <memory>
#include <source_location>

namespace corelane::test {

struct SuiteEntry {
    std::string name;
    int order = 0;
    std::unique_ptr<QObject> (*create)() = nullptr;
};

/// Registers a Qt Test class under the name of the file that defines this object.
template<class TestClass>
class Suite : Registered<SuiteEntry> {
public:
    explicit Suite(std::source_location where = std::source_location::current())
        : Registered({.name = std::filesystem::path(where.file_name()).stem().string(),
                      .create = []() -> std::unique_ptr<QObject> { return std::make_unique<TestClass>(); }})
    {
    }
};

/// Runs the suite that the first argument names, passing the others to Qt Test. The user's cache and settings are
/// out of reach meanwhile.
int runSuite(const QStringList &arguments);

} // namespace corelane::test
