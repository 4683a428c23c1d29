#pragma once

class QMenu;
class QWidget;

namespace corelane {

void fillHelpMenu(QMenu &menu, QWidget &window);

} // namespace corelane
