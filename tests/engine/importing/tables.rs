use super::*;
use textonic::exchange::bundle::BundleWriter;

fn images() -> Set {
    Set::default().each(0..3, "set/#.png", photo)
}

/// The least that Excel opens. Each sheet's rows begin at the third.
fn workbook(sheets: &[&[[&str; 2]]]) -> Vec<u8> {
    const SCHEMAS: &str = "http://schemas.openxmlformats.org";
    let numbers = || 1..=sheets.len();
    let list = numbers().map(|n| format!(r#"<sheet name="Sheet{n}" sheetId="{n}" r:id="r{n}"/>"#)).join("");
    let link = |n| {
        format!(
            r#"<Relationship Id="r{n}" Type="{SCHEMAS}/officeDocument/2006/relationships/worksheet" Target="worksheets/{n}.xml"/>"#
        )
    };
    let start = format!(
        r#"<Relationships><Relationship Id="r" Type="{SCHEMAS}/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#
    );
    let mut zip = BundleWriter::new(Vec::new());
    let mut add = |name: &str, text: String| zip.add(name, text.as_bytes()).unwrap();
    add("_rels/.rels", start);
    add(
        "xl/workbook.xml",
        format!(
            r#"<workbook xmlns:r="{SCHEMAS}/officeDocument/2006/relationships"><sheets>{list}</sheets></workbook>"#
        ),
    );
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{}</Relationships>", numbers().map(link).join("")));
    for (number, rows) in numbers().zip(sheets) {
        let cell = |place: String, text: &str| match text.parse::<u8>() {
            Ok(_) => format!(r#"<c r="{place}"><v>{text}</v></c>"#),
            Err(_) => format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#),
        };
        let row = |(n, [a, b]): (u32, &[&str; 2])| {
            format!(r#"<row r="{n}">{}{}</row>"#, cell(format!("B{n}"), a), cell(format!("C{n}"), b))
        };
        let rows = (3..).zip(*rows).map(row).join("");
        add(&format!("xl/worksheets/{number}.xml"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"));
    }
    zip.finish().unwrap()
}

#[test]
fn workbooks_and_excel_s_text_files_are_tables() {
    let rows = [["File Name", "Class"], ["0.png", "grès, fin"], ["1", "7"], ["2.png", "7"]];
    let text = rows.map(|row| row.join("\t")).join("\r\n");
    let unicode: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ticks = "filename, 7,\"grès, fin\"\n0.png, 0, 1\n1.png, 1, 0\n2.png, 1, 0";
    let book = workbook(&[&[["Notes", "none"]], &rows]);
    for (name, bytes) in [("a.xlsx", book), ("a.txt", text.into()), ("b.txt", unicode), ("_classes.csv", ticks.into())]
    {
        let imported = images().with(name, bytes).import();
        assert_eq!(imported.counts(), [("7", 2, 0), ("grès, fin", 1, 0)], "{}", imported.report());
        assert!(!imported.plan.has_choice());
    }
    images().with("a.xlsx", workbook(&[&[rows[0], ["9.png", "7"]]])).import().assert_says("line 4, 9.png: no image");
    images().with("set/a.xlsx", workbook(&[&[["Notes", "none"]]])).import().assert_says("set/a.xlsx: no header");
    images().with("a.xlsx", "PK").import().assert_says("a.xlsx: the workbook is damaged");
}

#[test]
fn a_row_does_not_label_a_namesake_in_another_folder() {
    let project = || Set::default().each(0..2, "set/train/00#.png", photo).import().document;
    let counts = |rows: &str| {
        let imported =
            Set::default().with("t.csv", format!("image,label\n{rows}")).import_into(project(), Options::default());
        (imported.document.labels.len(), imported.plan.problems.len())
    };
    assert_eq!(counts("test/001.png,mud"), (0, 1));
    assert_eq!(counts("train/001.png,mud\ntest/001.png,sand"), (1, 1));
    assert_eq!(counts("train/000.png,mud\nsite2/001.png,sand"), (1, 1));
    assert_eq!(counts("C:\\old\\000.png,mud\nC:\\old\\001.png,sand"), (2, 0));
}

#[test]
fn tables_hold_out_by_their_names_or_a_column() {
    let by_name = images().with("train.csv", "image,label\n0.png,a\n1.png,b").with("test.csv", "image,label\n2.png,b");
    let by_column = images().with("all.csv", "image,label,split\n0.png,a,train\n1.png,b,\n2.png,b,Val");
    for set in [by_name, by_column] {
        assert_eq!(set.import().counts(), [("a", 1, 0), ("b", 1, 1)]);
    }
}
