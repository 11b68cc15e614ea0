//! Times of day and lengths of time, as Python and pandas print them: `09:30`, `0:00:01.5`,
//! `2 days, 3:00:00` or `-1 days +23:00:00`.

/// Nanoseconds.
pub(crate) fn span(text: &[u8]) -> Option<i128> {
    let text = str::from_utf8(text.trim_ascii()).ok()?;
    let (days, clock) = match text.split_once(" day") {
        Some((days, rest)) => (days.parse::<i32>().ok()?, rest.trim_start_matches(['s', ',', ' '])),
        None => (0, text),
    };
    let (sign, clock) = clock.strip_prefix('-').map_or((1, clock), |clock| (-1, clock));
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let (hours, rest) = clock.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "0"));
    let number = |digits: &str| digits.parse::<u32>().ok().map(i128::from);
    let seconds = (number(hours)? * 60 + number(minutes)?) * 60 + number(seconds)?;
    let nanos = number(fraction)? * 10i128.pow(9u32.checked_sub(fraction.len() as u32)?);
    Some(i128::from(days) * 86_400_000_000_000 + sign * (seconds * 1_000_000_000 + nanos))
}
