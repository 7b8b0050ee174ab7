//! Where the command gets the network's weights.

use crate::folder::Folder;
use crate::support::WEIGHTS;

#[test]
fn the_network_comes_from_a_file_and_a_wrong_one_is_refused() {
    let folder = Folder::with_data();
    let offline = "export HF_HOME=$PWD/hub HF_HUB_CACHE= HF_ASSETS_CACHE= HF_HUB_OFFLINE=1";
    folder.run(&format!(
        "{offline}; textonic weights --weights '{WEIGHTS}' -o own; textonic train materials -o fast; \
         textonic train materials --features pretrained --weights own/dinov2-small.safetensors -o model; \
         textonic predict model materials/stripes --weights own/dinov2-small.safetensors -o out"
    ));
    assert_eq!(folder.text("out/predictions.csv").matches(",stripes,").count(), 6);
    folder.refuses(&format!("{offline}; textonic predict model materials -o none"), "--weights");

    let mut weights = folder.read("own/dinov2-small.safetensors");
    folder.write("short", &weights[..1_000_000]);
    weights[5_000_000] ^= 1;
    folder.write("flipped", weights);
    folder.refuses("textonic predict model materials --weights short -o none", "cut off");
    folder.refuses("textonic predict model materials --weights flipped -o none", "damaged");
}

#[test]
fn a_cut_off_download_is_not_kept_and_fast_features_fetch_nothing() {
    use std::io::{BufRead, BufReader, Write};
    let hub = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = format!(
        "export HF_HOME=$PWD/hub HF_HUB_CACHE= HF_ASSETS_CACHE= HF_HUB_OFFLINE= NO_PROXY=127.0.0.1 HF_ENDPOINT=http://{}",
        hub.local_addr().unwrap()
    );
    let (sender, requests) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in hub.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            sender.send(lines.collect::<String>()).unwrap();
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nhalf").unwrap();
        }
    });
    let folder = Folder::with_data();
    folder.run(&format!("{settings}; textonic train materials -o model; textonic predict model photos -o out"));
    assert_eq!(requests.try_iter().count(), 0);
    for _ in 0..2 {
        folder.refuses(&format!("{settings}; textonic train materials --features pretrained -o model"), "cut-off");
        assert!(requests.try_recv().unwrap().starts_with("GET /facebook/dinov2-small/resolve/ed25f3a3"));
    }
    folder.run("test ! -e hub");
}
