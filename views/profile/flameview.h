#pragma once

#include "views/profile/flamepainter.h"

#include <QAbstractScrollArea>

namespace corelane {

/// The flame graph on screen: a click selects a frame, a double click zooms to it, and the arrow keys walk the tree.
class FlameView final : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit FlameView(QWidget *parent = nullptr);

    /// The zoom and the selection stay, as far as the new tree has the same names. The search does not.
    void setTree(std::shared_ptr<const CallTree> tree);
    /// Of the tree that is shown.
    void setSearch(CallSearch search);
    void setTheme(const Theme &theme);
    /// Outlines every frame of that name.
    void setCurrentName(const std::string &name);
    void zoomTo(std::uint32_t node);

    [[nodiscard]] const std::shared_ptr<const CallTree> &tree() const { return m_tree; }
    [[nodiscard]] std::uint32_t zoom() const { return m_zoom; }

Q_SIGNALS:
    void zoomChanged();
    void functionSelected(const std::string &name);

protected:
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void scrollContentsBy(int dx, int dy) override;
    bool viewportEvent(QEvent *event) override;
    bool event(QEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    void wheelEvent(QWheelEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    void layOut();
    void select(std::uint32_t node);
    void bringIntoView(std::uint32_t node);
    /// Unlike `zoomTo`, it does not scroll.
    void setZoom(std::uint32_t node);
    /// What the key would do now; null if nothing, so that the window may have it.
    [[nodiscard]] std::function<void()> actionFor(const QKeyEvent &key);
    [[nodiscard]] const FlameBox *boxAt(QPointF point) const;
    [[nodiscard]] const FlameBox *boxOf(std::uint32_t node) const;
    [[nodiscard]] QRectF placeOf(const FlameBox &box) const;
    [[nodiscard]] QString tooltipOf(const FlameBox &box) const;

    /// Null until the first is made.
    std::shared_ptr<const CallTree> m_tree;
    CallSearch m_search;
    Theme m_theme = Theme::light();
    std::string m_currentName;
    std::uint32_t m_zoom = 0;
    std::uint32_t m_selected = 0;
    std::optional<std::uint32_t> m_hovered;
    std::vector<FlameBox> m_boxes;
};

} // namespace corelane
