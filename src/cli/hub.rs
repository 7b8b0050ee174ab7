//! A file on the Hugging Face model hub, and its place in the cache that the hub's own clients share.

use anyhow::{Context, Result, ensure};
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;
use ureq::tls::{RootCerts, TlsConfig};

const USUAL_ENDPOINT: &str = "https://huggingface.co";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(300);
const BODY_TIMEOUT: Duration = Duration::from_secs(3600);
const MEGABYTE: usize = 1_000_000;

pub struct File {
    pub repository: &'static str,
    /// A commit.
    pub revision: &'static str,
    pub name: &'static str,
    pub bytes: usize,
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The folder that a setting names, or else the one of that `name` in the hub's home.
fn folder(setting_name: &str, name: &str) -> Result<PathBuf> {
    let path = |name| setting(name).map(PathBuf::from);
    let caches = path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = path("HF_HOME").or_else(|| Some(caches?.join("huggingface")));
    path(setting_name).or_else(|| Some(home?.join(name))).context("there is no home folder; set HF_HOME")
}

/// For what programs derive from the hub's files.
pub fn assets_folder() -> Result<PathBuf> {
    folder("HF_ASSETS_CACHE", "assets")
}

impl File {
    pub fn cache_path(&self) -> Result<PathBuf> {
        let repository = format!("models--{}", self.repository.replace('/', "--"));
        Ok(folder("HF_HUB_CACHE", "hub")?.join(repository).join("snapshots").join(self.revision).join(self.name))
    }

    /// At most a little more than its bytes. The caller checks them.
    pub fn download(&self) -> Result<Vec<u8>> {
        let is_on = |value: String| ["1", "on", "yes", "true"].contains(&value.to_ascii_lowercase().as_str());
        ensure!(!setting("HF_HUB_OFFLINE").is_some_and(is_on), "they are not in the cache, and HF_HUB_OFFLINE is set");
        let endpoint = setting("HF_ENDPOINT").unwrap_or_else(|| USUAL_ENDPOINT.into());
        let url =
            format!("{}/{}/resolve/{}/{}", endpoint.trim_end_matches('/'), self.repository, self.revision, self.name);
        // The system's certificates, so that a company's proxy works.
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let request = ureq::get(&url)
            .config()
            .tls_config(tls.build())
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_recv_response(Some(RESPONSE_TIMEOUT))
            .timeout_recv_body(Some(BODY_TIMEOUT))
            .build();
        let mut body = request.call().with_context(|| url.clone())?.into_body().into_reader();
        let mut bytes = Vec::with_capacity(self.bytes);
        while bytes.len() <= self.bytes
            && body.by_ref().take(MEGABYTE as u64).read_to_end(&mut bytes).with_context(|| url.clone())? > 0
        {
            textonic::work::report("Fetching megabytes", bytes.len() / MEGABYTE, self.bytes / MEGABYTE);
        }
        Ok(bytes)
    }
}
