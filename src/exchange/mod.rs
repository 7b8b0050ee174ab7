//! Files that come from other tools or go to them: zips, tables, masks and their names.

pub mod archive;
pub mod bundle;
pub mod coco;
pub mod feature_table;
pub mod file_count;
pub mod label_table;
pub mod legend;
pub mod mask_classes;
pub mod names;
pub mod predictions;
pub mod renders;
pub mod table;
