//! Outlines on a 20 by 20 grid.

pub const UNDO: &str = "M7 4 3 8l4 4M3 8h9a4.5 4.5 0 0 1 0 9H8";
pub const REDO: &str = "m13 4 4 4-4 4m4-4H8a4.5 4.5 0 0 0 0 9h4";
pub const SLIDERS: &str = "M3 6h8m4 0h2M3 14h2m4 0h8M11 6a2 2 0 1 0 4 0 2 2 0 0 0-4 0M5 14a2 2 0 1 0 4 0 2 2 0 0 0-4 0";
pub const HELP: &str = "M10 18a8 8 0 1 0 0-16 8 8 0 0 0 0 16M7.8 7.8A2.2 2.2 0 1 1 10 10v1.4m0 2.6v.1";
pub const CLOSE: &str = "m5 5 10 10M15 5 5 15";
pub const BIN: &str = "M3.5 5.5h13M8 5.5V3h4v2.5M5 5.5l1 11.5h8l1-11.5M8.5 9v5m3-5v5";
pub const POINTER: &str = "m4 3 5 14 2.2-5.8L17 9z";
pub const LASSO: &str = "M5.5 12.5C3.8 11.7 3 10.4 3 9c0-2.8 3.1-5 7-5s7 2.2 7 5-3.1 5-7 5H8.5\
    M5 14a1.7 1.7 0 1 0 3.4 0A1.7 1.7 0 0 0 5 14m1.5 1.7c0 1.2-.5 2-1.5 2.5";
pub const BRUSH: &str = "m8 11 8-8 1 1-7.5 8.5zm0 0c-3 0-2.5 4-5 5 4 1.5 7 0 6.5-3.5";
pub const FILL: &str =
    "m7 2 7.5 7.5-5.5 5.5-6-6 5.5-5.5M3.5 9.5h11M16 13s1.5 1.8 1.5 2.8a1.5 1.5 0 0 1-3 0c0-1 1.5-2.8 1.5-2.8";
pub const ERASER: &str = "M8 16h9M8 16l9-9-4-4L3 13l3 3zM7.5 8.5l4 4";
pub const MOVE: &str = "M10 2v16M2 10h16M8 4l2-2 2 2M8 16l2 2 2-2M4 8l-2 2 2 2m12-4 2 2-2 2";
pub const FIT: &str = "M3 7V3h4m6 0h4v4m0 6v4h-4m-6 0H3v-4";
pub const MORE: &str = "M4.5 10h.1m5.4 0h.1m5.4 0h.1";
pub const PLUS: &str = "M10 4v12M4 10h12";
pub const FOLDER: &str = "M2.5 4.5h5l2 2h8v9h-15z";
pub const BACK: &str = "m12 4-6 6 6 6";
pub const FORWARD: &str = "m8 4 6 6-6 6";
pub const RULER: &str = "M2 6.5h16v7H2zm3.2 0v3m3.2-3v4m3.2-4v3m3.2-3v4";
pub const MAXIMISE: &str = "M12 3h5v5m0-5-5.5 5.5M8 17H3v-5m0 5 5.5-5.5";
pub const RECTANGLE: &str = "M3.5 5h13v10h-13z";
pub const POLYGON: &str = "m10 3 7 5-2.5 8.5L9 13l-5 3-1-8.5z";
pub const ROLLER: &str = "M3 3h11v4H3zm11 2h3v5H9v3m-1.2 0h2.4v4.5H7.8z";
pub const NODES: &str = "M3 3h6v6H3zm8 0h6v6h-6zM3 11h6v6H3zm8.5.5 2 6 1-3 3-1z";
pub const HAND: &str = "M7 11V4.5a1.2 1.2 0 0 1 2.4 0V9m0-5.5a1.2 1.2 0 0 1 2.4 0V9m0-4.3a1.2 1.2 0 0 1 2.4 0V9.5\
    m0-2.5a1.2 1.2 0 0 1 2.4 0v5c0 3.5-2 5.5-5 5.5-4 0-5-3-7.5-6.5C5 9.5 6 10 7 11.5";
