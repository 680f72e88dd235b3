/* Writes a picture and reads it. */

#include <string.h>
#include "gif_lib.h"
#include "inputs.h"

enum { SIDE = 600 };
static unsigned char picture[SIDE * SIDE], file[2 * SIDE * SIDE];
static int place;

static int put(GifFileType *gif, const GifByteType *bytes, int count)
{
    memcpy(file + place, bytes, count);
    return place += count, count;
}

static int get(GifFileType *gif, GifByteType *bytes, int count)
{
    memcpy(bytes, file + place, count);
    return place += count, count;
}

static void prepare(void)
{
    make_picture(picture, SIDE, 1);
}

static void run_round(void)
{
    int error;
    ColorMapObject *colours = GifMakeMapObject(256, 0);
    GifFileType *gif = (place = 0, EGifOpen(0, put, &error));
    EGifPutScreenDesc(gif, SIDE, SIDE, 8, 0, colours);
    EGifPutImageDesc(gif, 0, 0, SIDE, SIDE, 0, 0);
    for (int y = 0; y < SIDE; y++)
        EGifPutLine(gif, picture + y * SIDE, SIDE);
    EGifCloseFile(gif, &error);
    gif = (place = 0, DGifOpen(0, get, &error));
    record(DGifSlurp(gif));
    record_all(gif->SavedImages[0].RasterBits, sizeof picture);
    DGifCloseFile(gif, &error);
    GifFreeMapObject(colours);
}
