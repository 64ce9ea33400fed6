/// In points, from the top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

/// A quarter of a circle, counted clockwise.
pub(crate) type Turns = u8;

/// Where a point goes when the page is turned back by `turns` about the origin.
pub(crate) fn unturn((x, y): (f32, f32), turns: Turns) -> (f32, f32) {
    match turns % 4 {
        0 => (x, y),
        1 => (y, -x),
        2 => (-x, -y),
        _ => (-y, x),
    }
}

/// How much two stretches share. It is negative, by their distance, if they lie apart.
pub(crate) fn overlap(one: (f32, f32), other: (f32, f32)) -> f32 {
    one.1.min(other.1) - one.0.max(other.0)
}

pub(crate) fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    let mut values = Vec::from_iter(values);
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f32::total_cmp).1)
}

pub(crate) fn sort_by_position<T>(items: &mut [T], position: impl Fn(&T) -> f32) {
    items.sort_by(|one, other| position(one).total_cmp(&position(other)));
}

impl Rect {
    pub(crate) fn between(one: (f32, f32), other: (f32, f32)) -> Self {
        Self {
            left: one.0.min(other.0),
            top: one.1.min(other.1),
            right: one.0.max(other.0),
            bottom: one.1.max(other.1),
        }
    }

    pub(crate) fn around(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().reduce(Self::union).unwrap_or_default()
    }

    pub(crate) fn width(self) -> f32 {
        self.right - self.left
    }

    pub(crate) fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub(crate) fn area(self) -> f32 {
        self.width().max(0.0) * self.height().max(0.0)
    }

    pub(crate) fn xs(self) -> (f32, f32) {
        (self.left, self.right)
    }

    pub(crate) fn ys(self) -> (f32, f32) {
        (self.top, self.bottom)
    }

    pub(crate) fn centre(self) -> (f32, f32) {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    pub(crate) fn holds(self, (x, y): (f32, f32)) -> bool {
        self.left <= x && x <= self.right && self.top <= y && y <= self.bottom
    }

    pub(crate) fn touches(self, other: Self) -> bool {
        overlap(self.xs(), other.xs()) >= 0.0 && overlap(self.ys(), other.ys()) >= 0.0
    }

    pub(crate) fn grown(self, by: f32) -> Self {
        Self {
            left: self.left - by,
            top: self.top - by,
            right: self.right + by,
            bottom: self.bottom + by,
        }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// It has a negative side if they lie apart.
    pub(crate) fn within(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub(crate) fn unturned(self, turns: Turns) -> Self {
        Self::between(
            unturn((self.left, self.top), turns),
            unturn((self.right, self.bottom), turns),
        )
    }

    /// As fractions of `page`.
    pub(crate) fn relative_to(self, page: Self) -> [f32; 4] {
        let x = |x: f32| (x - page.left) / page.width();
        let y = |y: f32| (y - page.top) / page.height();
        [x(self.left), y(self.top), x(self.right), y(self.bottom)]
            .map(|share| (share.clamp(0.0, 1.0) * 1000.0).round() / 1000.0)
    }
}

/// Sorts numbered things into groups, one pair at a time.
pub(crate) struct Groups(Vec<usize>);

impl Groups {
    pub(crate) fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The lowest member of its group.
    pub(crate) fn first_of(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    pub(crate) fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.first_of(one), self.first_of(other));
        self.0[one.max(other)] = one.min(other);
    }

    pub(crate) fn into_lists(mut self) -> Vec<Vec<usize>> {
        let mut lists = vec![Vec::new(); self.0.len()];
        (0..self.0.len()).for_each(|member| lists[self.first_of(member)].push(member));
        lists.retain(|list| !list.is_empty());
        lists
    }
}
