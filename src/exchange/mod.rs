//! Files that come from other tools or go to them: zips, tables, masks and their names, and the plan of an import.

pub mod archive;
pub mod bundle;
pub mod coco;
pub mod feature_table;
pub mod file_count;
pub mod finder;
pub mod heat;
pub mod label_table;
pub mod legend;
pub mod mask_classes;
pub mod mask_set;
pub mod mask_source;
pub mod measurements;
pub mod names;
pub mod outlines;
pub mod plan;
pub mod predictions;
pub mod renders;
pub mod shapes;
pub mod table;
pub mod vocabulary;
pub mod workbook;
