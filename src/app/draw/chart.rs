//! Small line charts.

use itertools::Itertools;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

/// The chart's size and its plot's sides, in the units of the SVG.
const WIDTH: f32 = 360.0;
const HEIGHT: f32 = 172.0;
const LEFT: f32 = 42.0;
const RIGHT: f32 = 348.0;
const TOP: f32 = 10.0;
const BOTTOM: f32 = 138.0;
/// More dots than this would run together.
const MAX_DOTS: usize = 30;

pub struct Series {
    pub name: String,
    /// A CSS colour.
    pub colour: String,
    pub is_dashed: bool,
    pub points: Vec<[f32; 2]>,
}

impl Series {
    pub fn first(name: &str, points: impl IntoIterator<Item = [f32; 2]>) -> Self {
        Self {
            name: name.into(),
            colour: "var(--accent)".into(),
            is_dashed: false,
            points: points.into_iter().collect(),
        }
    }

    /// Dashed, so that colour is not all that tells it from the first.
    pub fn second(name: &str, points: impl IntoIterator<Item = [f32; 2]>) -> Self {
        Self { colour: "var(--second)".into(), is_dashed: true, ..Self::first(name, points) }
    }

    fn line(&self, axes: Axes) -> AnyView {
        let path = self.points.iter().map(|&[x, y]| format!("{},{}", axes.x(x), axes.y(y))).join(" ");
        let dotted = if self.points.len() <= MAX_DOTS { &self.points[..] } else { &[] };
        let dots = dotted.iter().map(|&[x, y]| view! { <circle cx=axes.x(x) cy=axes.y(y) r="2.5" /> });
        view! {
            <g style:color=self.colour.clone()>
                <polyline class:dashed=self.is_dashed points=path />
                {dots.collect_view()}
            </g>
        }
        .into_any()
    }

    fn legend_entry(&self) -> AnyView {
        view! {
            <span>
                <i class:dashed=self.is_dashed style:border-color=self.colour.clone()></i>
                {self.name.clone()}
            </span>
        }
        .into_any()
    }
}

pub struct Tick {
    pub value: f32,
    pub text: String,
}

pub struct Chart {
    pub x_title: &'static str,
    /// The first and the last are the axis's ends.
    pub x_ticks: Vec<Tick>,
    /// The top of the vertical axis, which shows shares as percentages.
    pub y_max: f32,
    pub series: Vec<Series>,
}

/// From values to places in the SVG.
#[derive(Clone, Copy)]
struct Axes {
    x_min: f32,
    x_max: f32,
    y_max: f32,
}

impl Axes {
    fn x(self, value: f32) -> f32 {
        LEFT + (RIGHT - LEFT) * (value - self.x_min) / (self.x_max - self.x_min).max(1e-6)
    }

    fn y(self, value: f32) -> f32 {
        BOTTOM - (BOTTOM - TOP) * (value / self.y_max).min(1.0)
    }

    fn rule(self, value: f32) -> AnyView {
        view! {
            <path class="rule" d=format!("M{LEFT} {}H{RIGHT}", self.y(value)) />
            <text x=LEFT - 6.0 y=self.y(value) + 3.5 text-anchor="end">
                {format!("{:.0}%", 100.0 * value)}
            </text>
        }
        .into_any()
    }

    fn tick(self, tick: &Tick) -> AnyView {
        view! {
            <text x=self.x(tick.value) y=BOTTOM + 14.0 text-anchor="middle">
                {tick.text.clone()}
            </text>
        }
        .into_any()
    }
}

impl Chart {
    pub fn view(self) -> AnyView {
        self.figure(None, None)
    }

    /// Marks the chosen value. A click gives `pick` the index of the nearest tick.
    pub fn pickable_view(self, chosen: f32, pick: impl Fn(usize) + 'static) -> AnyView {
        self.figure(Some(chosen), Some(Box::new(pick)))
    }

    fn figure(self, chosen: Option<f32>, pick: Option<Box<dyn Fn(usize)>>) -> AnyView {
        let axes = Axes {
            x_min: self.x_ticks.first().map_or(0.0, |tick| tick.value),
            x_max: self.x_ticks.last().map_or(1.0, |tick| tick.value),
            y_max: self.y_max,
        };
        let chosen = chosen.filter(|value| (axes.x_min..=axes.x_max).contains(value));
        let marker = chosen.map(|value| format!("M{} {}V{}", axes.x(value), TOP - 4.0, BOTTOM + 2.0));
        let tick_places: Vec<f32> = self.x_ticks.iter().map(|tick| axes.x(tick.value)).collect();
        let is_pickable = pick.is_some();
        let on_click = move |event: leptos::ev::MouseEvent| {
            let (Some(pick), Some(svg)) = (&pick, event.current_target()) else { return };
            let bounds = svg.unchecked_into::<web_sys::Element>().get_bounding_client_rect();
            let at = WIDTH * ((f64::from(event.client_x()) - bounds.left()) / bounds.width()) as f32;
            let gaps: Vec<f32> = tick_places.iter().map(|place| (place - at).abs()).collect();
            pick(textonic::math::argmin(&gaps));
        };
        let label = format!("{} against {}", self.series.iter().map(|series| &series.name).join(" and "), self.x_title);
        view! {
            <figure class="chart">
                <svg
                    viewBox=format!("0 0 {WIDTH} {HEIGHT}")
                    role="img"
                    aria-label=label
                    class:pickable=is_pickable
                    on:click=on_click
                >
                    {[0.0, 0.5, 1.0].map(|share| axes.rule(share * self.y_max))}
                    {self.x_ticks.iter().map(|tick| axes.tick(tick)).collect_view()}
                    {marker.map(|path| view! { <path class="chosen" d=path /> })}
                    <text x=(LEFT + RIGHT) / 2.0 y=HEIGHT - 4.0 text-anchor="middle">
                        {self.x_title}
                    </text>
                    {self.series.iter().map(|series| series.line(axes)).collect_view()}
                </svg>
                <figcaption>{self.series.iter().map(Series::legend_entry).collect_view()}</figcaption>
            </figure>
        }
        .into_any()
    }
}
