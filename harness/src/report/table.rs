//! Tables for the terminal.

use super::view::{COLUMNS, cells, printable};
use crate::DeviceInfo;
use crate::record::{Record, spelling};
use bytesize::ByteSize;
use comfy_table::{CellAlignment, Table, presets};

/// One case under a heading. Columns with nothing in them are left out.
pub(super) fn case_table(case: &[Record]) -> String {
    let rows: Vec<_> = case.iter().map(|record| cells(record, case)).collect();
    let shown: Vec<_> = (0..COLUMNS.len()).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(shown.iter().map(|&column| COLUMNS[column]));
    table.add_rows(rows.iter().map(|row| shown.iter().map(|&column| &row[column])));
    for (column, index) in table.column_iter_mut().zip(&shown) {
        if (3..COLUMNS.len() - 2).contains(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let heading = printable(&format!("{} {} on {}", case[0].benchmark, case[0].case, case[0].device));
    format!("{heading}\n{}\n\n", table.trim_fmt())
}

/// What there is to know about a device, as names and values.
pub(super) fn device_facts(device: &DeviceInfo) -> Vec<(&'static str, String)> {
    let (memory, buffer) = (ByteSize(device.global_memory), ByteSize(device.max_buffer));
    let mut facts = vec![
        ("kind", spelling(device.kind)),
        ("platform", device.platform.clone()),
        ("version", format!("{}, driver {}", device.version, device.driver)),
        ("compute units", format!("{} at {} MHz", device.compute_units, device.clock_mhz)),
        ("global memory", format!("{memory}, at most {buffer} in one buffer")),
        ("local memory", ByteSize(device.local_memory).to_string()),
        ("work-group", format!("at most {} work-items, {:?} by dimension", device.max_group, device.max_group_shape)),
        ("f64", if device.f64 { "yes" } else { "no" }.into()),
    ];
    facts.extend(device.pci_address.clone().map(|address| ("PCI address", address)));
    facts
}

/// The output of `kernelmark devices`.
pub(crate) fn device_table(devices: &[DeviceInfo], default: usize) -> String {
    let describe = |device: &DeviceInfo| {
        let facts: String = device_facts(device).iter().map(|(name, value)| format!("   {name:15}{value}\n")).collect();
        format!("{}: {}{}\n{facts}", device.index, device.name, if device.index == default { " (default)" } else { "" })
    };
    devices.iter().map(describe).collect::<Vec<_>>().join("\n")
}
