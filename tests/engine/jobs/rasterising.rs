use super::FakeHost;
use crate::support::config;
use std::sync::Arc;
use textonic::imaging::{Mask, Rect};
use textonic::jobs::Opaque;
use textonic::jobs::overlay::{DrawOverlay, Overlay, TINT_OPACITY};
use textonic::jobs::rasterising::LabelPatches;
use textonic::labels::{Class, Label, Layer, Origin};

const SIDE: usize = 640;
const BRUSHED: Label = Label { class: 0, origin: Origin::Direct };
const BY_CLUSTER: Label = Label { class: 1, origin: Origin::Cluster };

/// The top half is brushed on the left and labelled by the cluster on the right. The bottom half has no label.
fn layer() -> Arc<Layer> {
    let half = SIDE as u32 / 2;
    let mut layer = Layer::default();
    layer.push(half, [(half, Some(BRUSHED)), (half, Some(BY_CLUSTER))]);
    layer.push(half, [(2 * half, None)]);
    Arc::new(layer)
}

fn job(overlay: Overlay) -> DrawOverlay {
    let classes = (0..).zip([[255, 0, 0], [0, 0, 255], [0, 255, 0]]);
    let classes = classes.map(|(id, colour)| Class { id, name: String::new(), colour, sensitivity: 0 }).collect();
    let layout = config("riu2:8,1", Some(16)).layout(SIDE, SIDE);
    DrawOverlay { layout, classes, overlay, opacity: Some(TINT_OPACITY), part: layout.area, side: 200 }
}

/// The colours in the middle of the top left, top right and bottom left quarters.
fn draw(overlay: Overlay) -> [[u8; 4]; 3] {
    let drawn = FakeHost::default().run(job(overlay)).output;
    let (pixels, _) = drawn.rgba.as_chunks();
    assert_eq!(pixels.len(), drawn.width * drawn.width);
    let quarter = drawn.width / 4;
    [(1, 1), (3, 1), (1, 3)].map(|(x, y)| pixels[y * quarter * drawn.width + x * quarter])
}

#[test]
fn patches_get_their_labels_as_runs() {
    let layout = config("riu2:8,1", Some(SIDE / 4)).layout(SIDE, SIDE);
    let runs = FakeHost::default().run(LabelPatches(vec![(layout, layer())])).output;
    let row = [(2, Some(BRUSHED)), (2, Some(BY_CLUSTER))];
    assert_eq!(runs, [[row[0], row[1], row[0], row[1], (8, None)]]);
}

#[test]
fn a_layer_is_drawn_in_its_classes_colours_or_where_a_mask_differs() {
    let [brushed, by_cluster, blank] = draw(Overlay::Labels(layer()));
    assert!(brushed.starts_with(&[255, 0, 0]) && brushed[3] > TINT_OPACITY);
    assert_eq!([by_cluster, blank], [[0, 0, 255, TINT_OPACITY], [0; 4]]);

    let result = |id| Arc::new(Opaque::of(&Mask::filled(40, 40, id)));
    let green = [0, 255, 0, TINT_OPACITY];
    assert_eq!(draw(Overlay::Result(result(2), Some(layer()))), [brushed, green, green]);
    assert_eq!(draw(Overlay::Errors(result(0), layer())).map(|[.., opacity]| opacity > 0), [false, true, false]);
}

#[test]
fn a_close_up_has_single_pixels_and_a_rim_around_a_stroke_on_its_own_class() {
    let result = Mask::from_fn(SIDE, SIDE, |x, _| if x == 322 { 2 } else { 0 });
    let close_up = DrawOverlay {
        part: Rect { x: 319, y: 100, width: 5, height: 1 },
        side: 15,
        opacity: None,
        ..job(Overlay::Result(Arc::new(Opaque::of(&result)), Some(layer())))
    };
    let drawn = FakeHost::default().run(close_up).output;
    let letter = |pixel: &[u8]| match pixel {
        [.., 0] => '.',
        [255, 255, 255, _] => 'w',
        [255, ..] => 'r',
        _ => 'g',
    };
    assert_eq!(String::from_iter(drawn.rgba.chunks(4).take(drawn.width).map(letter)), "..rw....rg.gr..");
}
