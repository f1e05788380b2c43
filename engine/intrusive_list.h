#pragma once

namespace tuplegrid::engine {

template <class Item, class Tag>
class IntrusiveList;

/// A base that lets an object stand in one IntrusiveList with this tag. It leaves when it ends.
template <class Tag = void>
class ListNode {
 public:
  ListNode() = default;
  ListNode(const ListNode&) = delete;
  ListNode& operator=(const ListNode&) = delete;
  ~ListNode() { unlink(); }

  bool is_linked() const { return next_ != this; }
  void unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

 private:
  template <class, class>
  friend class IntrusiveList;
  ListNode* previous_ = this;
  ListNode* next_ = this;
};

/// A queue of objects that it doesn't own, which allocates nothing.
template <class Item, class Tag = void>
class IntrusiveList {
  using Node = ListNode<Tag>;

 public:
  bool empty() const { return !ends_.is_linked(); }
  Item& front() const { return static_cast<Item&>(*ends_.next_); }

  void push_back(Item& item) { link(item, ends_); }
  void push_front(Item& item) { link(item, *ends_.next_); }

  Item& pop_front() {
    Item& item = front();
    ends_.next_->unlink();
    return item;
  }

  /// `visit` may unlink or end the item that it is given, and no other.
  template <class Visit>
  void for_each(Visit visit) {
    for (Node* node = ends_.next_; node != &ends_;) {
      Item& item = static_cast<Item&>(*node);
      node = node->next_;
      visit(item);
    }
  }

 private:
  static void link(Node& node, Node& before) {
    if (&node == &before) return;
    node.unlink();
    node.previous_ = before.previous_;
    node.next_ = &before;
    before.previous_ = before.previous_->next_ = &node;
  }

  Node ends_;
};

}  // namespace tuplegrid::engine
