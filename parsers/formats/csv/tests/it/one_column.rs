//! One column whose values all hold what could be a delimiter.

use crate::{assumed, proved};

#[test]
fn values_with_a_space_or_a_symbol_stay_whole() {
    for file in [
        "Invoice number\nINV 1001\nINV 1002",
        "Order ID\nPO 17\nPO 18",
        "Flight number\nBA 123\nLH 456",
        "Weight (kg)\n5 kg\n12 kg",
        "Full name\nAnn Lee\nBob Ray\nCy Young\nDi Cox\nEd Fry",
        "Customer full name\nAnn May Lee\nBob Joe Ray\nCy Al Young\nDi Jo Cox\nEd Lou Fry",
        "Date of birth\n1 Mar 1990\n12 May 1985",
        "Phone number\n555 0100\n555 2368",
        "Time (h:mm)\n10:30\n11:45",
        "hh:mm\n10:30\n11:45",
        "Item#\nA-1#2\nB-7#3",
        "INV 1001\nINV 1002",
        "path\nstd::fmt\nstd::io\nstd::fs",
        "Revenue\n1,250.50\n3,400.00\n980.10",
        "Price\n$1,250.50\n-$3,400.00\nn/a\n$12,000.00",
        "Preis\n1.250,50 €\n3,40 €",
    ] {
        proved(file, &file.replace('\n', " / "));
    }
}

#[test]
fn tables_of_words_and_numbers_are_still_split() {
    proved("name age\nAnn 31\nBob 45\n", "name·age / Ann·31 / Bob·45");
    proved("id name\n1 Ann\n2 Bob\n", "id·name / 1·Ann / 2·Bob");
    proved("Time x y\n0.1 1.5 2.5\n0.2 1.6 2.4\n", "Time·x·y / 0.1·1.5·2.5 / 0.2·1.6·2.4");
    proved("City Population\nOslo 7\nRome 28\n", "City·Population / Oslo·7 / Rome·28");
    proved("year region sales\n2020 north 5\n2021 north 6\n", "year·region·sales / 2020·north·5 / 2021·north·6");
    proved("1 2\n3 4\n", "1·2 / 3·4");
    proved("1,2\n3,4\n5,6\n", "1·2 / 3·4 / 5·6");
    proved("user:shell\nann:zsh\n", "user·shell / ann·zsh");
}

#[test]
fn a_close_call_is_warned_of() {
    assumed("Flat Type\nLoft 2\nAttic 3\n", "Flat·Type / Loft·2 / Attic·3", "Flat Type / Loft 2 / Attic 3");
    assumed(
        "Street address\nMain 12\nHigh 7\n",
        "Street address / Main 12 / High 7",
        "Street·address / Main·12 / High·7",
    );
    assumed(
        "Item Description\nBolt 10\nNut 8\n",
        "Item·Description / Bolt·10 / Nut·8",
        "Item Description / Bolt 10 / Nut 8",
    );
    assumed("Net Weight\n5 kg\n12 g\n", "Net·Weight / 5·kg / 12·g", "Net Weight / 5 kg / 12 g");
    assumed("A-1#2\nB-7#3\n", "A-1#2 / B-7#3", "A-1·2 / B-7·3");
    assumed("12,50\n3,05\n", "12,50 / 3,05", "12·50 / 3·05");
}
