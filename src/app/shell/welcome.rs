//! The empty page: the four jobs, and how each begins.

use crate::actions::defects;
use crate::import::examples::{self, EXAMPLES, Example};
use crate::parts::start::Start;
use crate::project::{Dialog, OpenProject, Tab, use_project};
use crate::widgets::{Picker, link, switch};
use crate::workspace::Workspace;
use leptos::prelude::*;

struct Job {
    name: &'static str,
    summary: &'static str,
    begin: fn(OpenProject),
    example: Example,
}

const JOBS: [Job; 4] = [
    Job {
        name: "Segment images",
        summary: "Masks, areas and particle sizes from photos, micrographs and maps.",
        begin: |project| project.view.wants_whole_images.set(Some(false)),
        example: examples::LANDSCAPES,
    },
    Job {
        name: "Sort images",
        summary: "A class for each image in a folder of samples, and a classifier.",
        begin: |project| project.view.wants_whole_images.set(Some(true)),
        example: examples::PAPER,
    },
    Job {
        name: "Find defects",
        summary: "Pass or fail, and where, from images of good parts alone.",
        begin: defects::begin,
        example: examples::DEFECTS,
    },
    Job {
        name: "Use the camera",
        summary: "Teach materials in seconds, then get live verdicts and alarms.",
        begin: |project| project.view.tab.set(Tab::Live),
        example: examples::BELT,
    },
];

fn picture(example: Example) -> AnyView {
    view! { <img src=format!("examples/{}.jpg", example.cover) alt="" width="480" height="240" /> }.into_any()
}

fn job_card(workspace: Workspace, Job { name, summary, begin, example }: Job) -> AnyView {
    view! {
        <li>
            <button type="button" class="example" aria-label=name on:click=move |_| begin(workspace.project())>
                {picture(example)}
                <strong>{name}</strong>
                <span>{summary}</span>
            </button>
            <button type="button" class="link" title=example.credit on:click=move |_| workspace.open_example(example)>
                {format!("Try the {} example", example.name)}
            </button>
        </li>
    }
    .into_any()
}

fn jobs(workspace: Workspace) -> AnyView {
    let add = move |files| workspace.add_picked(files);
    view! {
        <div class="welcome wide">
            <h2>"Label textures by the cluster"</h2>
            <p class="lead">
                "Your images are sorted on a map by texture. Name a region of it, and all of them follow."
            </p>
            <ul class="examples jobs" aria-label="Jobs">
                {JOBS.map(|job| job_card(workspace, job))}
            </ul>
            <div class="dropzone brief">
                <p>"Or drop images, a data set, a project or a model here"</p>
                <div class="actions">
                    {Picker::files("Choose files").view("Choose files", add)}
                    {Picker::folder("Choose a folder").view("Choose a folder", add)}
                </div>
            </div>
            <p class="hint">
                "Nothing leaves this browser. "
                {link("All examples", move || workspace.project().view.open(Dialog::Examples))}
            </p>
        </div>
    }
    .into_any()
}

pub fn view(workspace: Workspace) -> AnyView {
    let wish = use_project().view.wants_whole_images;
    let screen = move |is_whole: Option<bool>| {
        let Some(is_whole) = is_whole else { return jobs(workspace) };
        let start = match is_whole {
            true => Start {
                title: "Sort images",
                lead: "Each image gets one class. Those that look alike lie together, so you name many at once.",
                invitation: "Drop a folder of samples here",
                hint: "Subfolders, or a table of image and label, are taken as classes.",
            },
            false => Start {
                title: "Segment images",
                lead: "Each pixel gets a class. Name a region of the map, or paint a few strokes, and every image follows.",
                invitation: "Drop images, folders or a zip here",
                hint: "Masks and polygons that you already have can come along.",
            },
        };
        start.view(move |files| workspace.add_picked(files), None, move || wish.set(None))
    };
    switch(move || wish.get(), screen)
}

pub fn examples(workspace: Workspace) -> AnyView {
    let card = |example: Example| {
        view! {
            <button type="button" class="example" on:click=move |_| workspace.open_example(example)>
                {picture(example)}
                <strong>{example.name}</strong>
                <span>{example.summary}</span>
                <small>{example.credit}</small>
            </button>
        }
    };
    view! { <div class="examples">{EXAMPLES.map(card)}</div> }.into_any()
}
