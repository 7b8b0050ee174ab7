//! The page. It only draws: all other work goes to the workers as jobs.
//!
//! Each line uses only those below it:
//!
//! ```text
//! shell                            the frame around the tabs, and the dialogs
//! label, compare, results,         one folder for each tab
//! measure, defects, live
//! parts                            views that several of those share
//! workspace                        what is page-wide, and which project is open
//! import, exports                  files in and out
//! actions                          what a person can do to a project
//! project                          the open project, as one value
//! stages                           the document, and what is derived from it
//! draw, store                      canvases; browser storage
//! widgets                          controls
//! platform                         the browser, workers, tasks and notices
//! ```

mod actions;
mod compare;
mod defects;
mod draw;
mod exports;
mod import;
mod label;
mod live;
mod measure;
mod parts;
mod platform;
mod project;
mod results;
mod shell;
mod stages;
mod store;
mod widgets;
mod workspace;

fn main() {
    std::panic::set_hook(Box::new(|panic| platform::browser::show_crash(&panic.to_string())));
    leptos::mount::mount_to_body(|| {
        let workspace = workspace::Workspace::new();
        workspace.page.pool.warm_up();
        shell::page(workspace)
    });
}
